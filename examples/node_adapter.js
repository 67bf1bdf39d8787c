// A subject in another language, over the JSON-lines protocol of docs/subjects.md.
//
//     unearned --run --subject examples/node_subject.toml
"use strict";

// Stdout belongs to the protocol, so whatever the functions log goes to stderr.
const reply = (message) => process.stdout.write(JSON.stringify(message) + "\n");
globalThis.console = new console.Console(process.stderr);

const segmenter = new Intl.Segmenter("en", { granularity: "grapheme" });
const functions = {
  clean: (text) => text.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, ""),
  hasBidiControl: (text) => /\p{Bidi_Control}/u.test(text),
  graphemes: (text) => Array.from(segmenter.segment(text), (part) => part.segment),
};

function call(name, text) {
  try {
    return functions[name](typeof text === "string" ? text : text.parts.join(""));
  } catch (error) {
    return { error: String(error) };
  }
}

function greet(names) {
  const missing = names.filter((name) => !Object.hasOwn(functions, name));
  if (missing.length) return { error: `no function named ${missing.join(", ")}` };
  return { protocol: 1, version: `${process.versions.node} (Unicode ${process.versions.unicode})` };
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const request = JSON.parse(line);
    if (request.functions) return reply(greet(request.functions));
    reply({ id: request.id, results: request.texts.map((text) => call(request.function, text)) });
  });
