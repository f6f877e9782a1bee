import start from "./sotto-ui.js";

start();
