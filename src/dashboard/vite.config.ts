import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the page also works under a proxy's path.
  base: "./",
  build: { outDir: "../../dist/dashboard", emptyOutDir: true, chunkSizeWarningLimit: 1000, license: true },
});
