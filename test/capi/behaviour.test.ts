import { runContract } from "../backends/table";

runContract("Cluster API");
