import { defineConfig } from "vite";

// `npm run dev` passes the API's paths on to a running `headwater demo` or `headwater serve`.
const server = { target: process.env.HEADWATER_URL ?? "http://127.0.0.1:8000", changeOrigin: false, ws: true };

export default defineConfig({
  server: { proxy: { "/graphql": server, "/api": server } },
  worker: { format: "es" },
  build: {
    outDir: "../headwater/server/static",
    emptyOutDir: true,
    // server/routes/pages.py serves this folder, whose file names hold a hash of their content.
    assetsDir: "_assets",
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    // The playground's editor is this large, and the explorer never loads it.
    chunkSizeWarningLimit: 5000,
    rolldownOptions: {
      input: { explorer: "index.html", playground: "playground/index.html" },
      // Libraries mark modules with "use client", which means nothing to a page without a server part.
      onLog: (level, log, report) => log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log),
    },
  },
});
