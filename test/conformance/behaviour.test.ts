import { runContract } from "../backends/table";

runContract("conformance");
