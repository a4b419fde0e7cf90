import { render } from "preact";
import { App } from "./app/app.tsx";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/controls.css";
import "./styles/code.css";
import "./styles/components.css";
import "./styles/fleet.css";
import "./styles/rollouts.css";
import "./styles/runs.css";

const root = document.getElementById("root");
if (root) render(<App />, root);
