import { runContract } from "../backends/table";

runContract("unit");
