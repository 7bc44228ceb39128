import { runContract } from "../backends/table";

runContract("HyperShift");
