import { runContract } from "../backends/table";

runContract("scenarios");
