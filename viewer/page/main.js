import { Flatland } from "./flatland.js";
import { OneRay } from "./one_ray.js";
import { Picture } from "./picture.js";
import { askJson } from "./server.js";
import { $, element, notify, onKeys } from "./widgets.js";

function addTabs(views) {
  const tabs = [...document.querySelectorAll("[role=tab]")];
  const show = (chosen) => {
    const name = chosen.dataset.tab;
    for (const tab of tabs)
      Object.assign(tab, { ariaSelected: tab === chosen, tabIndex: tab === chosen ? 0 : -1 });
    document.body.dataset.tab = name;
    $("main").setAttribute("aria-labelledby", chosen.id);
    history.replaceState(null, "", `#${name}`);
    views[name]?.enter();
  };
  for (const [place, tab] of tabs.entries()) {
    const go = (step) => () => {
      const next = tabs.at((place + step) % tabs.length);
      next.focus();
      show(next);
    };
    tab.onclick = go(0);
    onKeys(tab, { ArrowLeft: go(-1), ArrowRight: go(1) });
  }
  onhashchange = () => show($(`tab-${location.hash.slice(1)}`) ?? tabs[0]);
  onhashchange();
}

async function start() {
  const model = await askJson("model");
  const name = model.path?.split("/").pop() ?? "Example scene";
  $("model-name").textContent = name;
  document.title = `${name} · Snell`;
  $("warnings").append(
    ...model.warnings.map((warning) => element("li", {}, `Warning: ${warning}`)),
  );

  const picture = new Picture(model);
  const ray = new OneRay(picture);
  const flatland = new Flatland();
  picture.addEventListener("pick", (event) => {
    if (document.body.dataset.tab === "ray") ray.pick(event.detail);
  });
  await picture.start();
  addTabs({ ray, flatland });
}

start().catch(notify);
