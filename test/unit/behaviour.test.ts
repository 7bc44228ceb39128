import { runContract } from "../backends/table";

runContract("PCD-K");
runContract("NVKE");
