// Requests to the program that serves this page.

export async function ask(path, parameters = {}) {
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`);
  } catch {
    throw new Error("Snell does not answer. Start snell view again, and reload this page.");
  }
  if (!response.ok) {
    const cause = await response.text();
    throw new Error(`${cause.charAt(0).toUpperCase()}${cause.slice(1)}.`);
  }
  return response;
}

export const askJson = async (path, parameters) => (await ask(path, parameters)).json();

// The reply's bare red, green and blue, as a canvas takes them.
export async function readImage(response, width, height) {
  const bytes = new Uint8Array(await response.arrayBuffer());
  const image = new ImageData(width, height);
  const pixels = image.data;
  for (let from = 0, to = 0; from < bytes.length; from += 3, to += 4) {
    pixels[to] = bytes[from];
    pixels[to + 1] = bytes[from + 1];
    pixels[to + 2] = bytes[from + 2];
    pixels[to + 3] = 255;
  }
  return image;
}
