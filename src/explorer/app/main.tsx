import "@fontsource-variable/inter/wght.css";
import { createRoot } from "react-dom/client";
import "./ui/theme.css";
import "./ui/parts.css";
import "./ui/frame.css";
import "./shell/shell.css";
import { App } from "./shell/App";
import { restoreTheme } from "./shell/theme";

restoreTheme();
createRoot(document.getElementById("root")!).render(<App />);
