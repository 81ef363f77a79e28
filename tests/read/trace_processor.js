// SPDX-License-Identifier: GPL-2.0-only
// Runs Perfetto's trace processor, as built for its web UI, under Node:
//   node trace_processor.js FOLDER
// Requests come from stdin and replies go to stdout, as TraceProcessorRpcStream.
"use strict";

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const { argv, stdin, stdout } = process;
const folder = argv[2];

// The engine expects to be a web worker, and fetches its code synchronously.
globalThis.process = undefined;
globalThis.self = globalThis;
globalThis.WorkerGlobalScope = class {};
globalThis.location = { href: "engine_bundle.js" };
globalThis.XMLHttpRequest = class {
  open(method, name) {
    this.name = path.basename(name);
  }

  send() {
    this.status = 200;
    this.response = fs.readFileSync(path.join(folder, this.name));
  }
};
console.log = console.warn = () => {};
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));

const port = { postMessage: (reply) => stdout.write(reply) };
globalThis.onmessage({ data: port });
stdin.on("data", (data) => port.onmessage({ data }));
