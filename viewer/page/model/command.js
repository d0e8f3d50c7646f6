// The command line that renders what the page shows.
import { isHierarchy } from "../common/widgets.js";
import { MODES } from "./frames.js";

// For a POSIX shell. A name that begins with a dash must not pass for a flag.
function shellWord(path) {
  const word = path.startsWith("-") ? `./${path}` : path;
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

// Each phrase is a few words that belong on one line.
export function commandPhrases({ path, folders, buildFlags }, view, samples) {
  const { eye, at, up, fov, width, height, structure, binary, exposure, mode } = view;
  const { layer, integrator } = MODES[mode];
  return [
    ...(path === null
      ? ["snell example still_life &&", "snell render", "still_life/scene.json"]
      : ["snell render", shellWord(path)]),
    ...folders.map((folder) => `--allow-folder ${shellWord(folder)}`),
    ...Object.entries({ eye, at, up, fov, size: `${width}x${height}`, samples }).map(
      ([flag, value]) => `--${flag} ${value}`,
    ),
    layer ? `--layers ${layer} --only-layers` : `--exposure ${exposure}`,
    integrator && `--integrator ${integrator}`,
    structure !== "sah" && `--structure ${structure}`,
    isHierarchy(structure) && binary && "--branches 2",
    (isHierarchy(structure) && !binary
      ? buildFlags.replace(/ --(leaf-size|max-depth) \d+/g, "")
      : buildFlags
    ).trim(),
  ].filter(Boolean);
}
