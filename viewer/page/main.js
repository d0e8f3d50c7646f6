import { askJson } from "./common/server.js";
import { change, link, onChange, state } from "./common/state.js";
import { $, copyOnClick, element, notify, onKeys } from "./common/widgets.js";
import { ExactnessView } from "./exactness.js";
import { OneRayView } from "./model/one_ray_view.js";
import { Picture } from "./model/picture.js";
import { PictureView } from "./model/picture_view.js";
import { BuildView } from "./plane/build_view.js";
import { Editor } from "./plane/editor.js";
import { TraversalView } from "./plane/traversal_view.js";
import { Inspector } from "./steps/inspector.js";
import { Stepper } from "./steps/stepper.js";
import { TreeView } from "./steps/tree_view.js";
import { Tour, goToStop } from "./tour.js";

const tabs = [...document.querySelectorAll("[role=tab]")];

function addTabs() {
  for (const [place, tab] of tabs.entries()) {
    const go = (step) => () => {
      const next = tabs.at((place + step) % tabs.length);
      next.focus();
      change({ view: next.dataset.view });
    };
    tab.onclick = go(0);
    onKeys(tab, { ArrowLeft: go(-1), ArrowRight: go(1) });
  }
}

function showTab(view) {
  for (const tab of tabs) {
    const isChosen = tab.dataset.view === view;
    Object.assign(tab, { ariaSelected: isChosen, tabIndex: isChosen ? 0 : -1 });
  }
  for (const part of document.querySelectorAll("[data-for]"))
    part.classList.toggle("elsewhere", !part.dataset.for.split(" ").includes(view));
  document.body.dataset.view = view;
  $("main").setAttribute("aria-labelledby", `tab-${view}`);
}

function showModel({ path, warnings }) {
  const name = path?.split("/").pop() ?? "Example scene";
  $("model-name").textContent = name;
  document.title = `${name} · Snell`;
  $("warnings").append(...warnings.map((warning) => element("li", {}, `Warning: ${warning}`)));
}

async function start() {
  const model = await askJson("model");
  showModel(model);
  addTabs();
  copyOnClick($("copy-link"), link);

  const [stepper, treeView, editor, tour] = [
    new Stepper(),
    new TreeView(),
    new Editor(),
    new Tour(),
  ];
  const inspector = new Inspector(stepper, treeView);
  const picture = new Picture(model);
  const views = {
    traversal: new TraversalView(editor, inspector),
    build: new BuildView(editor, stepper, treeView),
    exactness: new ExactnessView(),
    picture: new PictureView(picture),
    ray: new OneRayView(picture, inspector),
  };
  onChange(() => {
    if (document.body.dataset.view !== state.view) {
      stepper.pause();
      picture.hold();
      showTab(state.view);
    }
    tour.update();
    views[state.view].update();
  });

  if (Object.hasOwn(views, state.view)) change();
  else if (model.path === null) goToStop(1);
  else change({ view: "picture" });
  const resizes = new ResizeObserver(() => change());
  for (const id of ["board", "stage"]) resizes.observe($(id));
}

start().catch(notify);
