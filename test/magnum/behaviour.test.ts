import { runContract } from "../backends/table";

runContract("Magnum");
