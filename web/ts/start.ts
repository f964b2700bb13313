import start from "./loadbearing-web.js";

const loading = document.querySelector(".loading");
try {
  await start();
  loading?.remove();
} catch (fault) {
  if (loading)
    loading.textContent = `The workbench could not start (${fault}). Reload the page to try again.`;
}
