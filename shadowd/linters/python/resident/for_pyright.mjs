// Loaded ahead of pyright's command line, which then stays to check again. Its language server
// would choose other files and settings, and check every importer of a changed file.

import fs from "node:fs"
import { createRequire } from "node:module"
import path from "node:path"

const script = process.argv[1] ? fs.realpathSync(process.argv[1]) : ""
const bundle = path.join(path.dirname(script), "dist", "pyright-internal.js")
let logged = ""
if (fs.existsSync(bundle)) {
  const { modules } = createRequire(bundle)(bundle)
  const id = Object.keys(modules).find((id) => String(modules[id]).includes(".AnalyzerService="))
  const define = modules[id]
  modules[id] = function (module, exports, ...rest) {
    define.call(this, module, exports, ...rest)
    const { prototype } = exports.AnalyzerService
    const { setCompletionCallback } = prototype
    prototype.setCompletionCallback = function (print) {
      const { program } = this.backgroundAnalysisProgram
      setCompletionCallback.call(this, (results) => serve(checker(program, results, print)))
    }
  }
  console.error = (text) => (logged += `${text}\n`)
}

const uriOf = (info) => info.sourceFile.getUri()
const nameOf = (info) => path.resolve(uriOf(info).getFilePath())

function stamp(info) {
  const status = fs.statSync(nameOf(info), { bigint: true, throwIfNoEntry: false })
  return status ? [status.mtimeNs, status.ctimeNs, status.size, status.ino].join() : ""
}

function checker(program, results, print) {
  const config = program.configOptions
  const rules = [config, ...config.executionEnvironments].map((each) => each.diagnosticRuleSet)
  const findsCycles = rules.some((each) => each && each.reportImportCycles !== "none")
  if (!results.diagnostics.length) process.exit(2)
  const found = new Map(results.diagnostics.map((each) => [each.fileUri.key, each]))
  const stamps = new Map()

  // `reach` is the daemon's word on which files can differ. It knows only the tree's files.
  function update(changed, reach) {
    const users = new Set(changed)
    for (const info of users) info.importedBy.forEach((user) => users.add(user))
    const names = (paths = []) => new Set(paths.map((each) => path.resolve(reach.root, each)))
    const [known, reached] = [names(reach.known), names(reach.reached)]
    const isBounded =
      changed.every((info) => reached.has(nameOf(info))) &&
      [...users].every((info) => known.has(nameOf(info)))
    program.markFilesDirty(changed.map(uriOf), true)
    const due = program
      .getSourceFileInfoList()
      .filter((info) => found.has(uriOf(info).key) && info.sourceFile.isCheckingRequired())
      .filter((info) => !isBounded || reached.has(nameOf(info)))
    program.markFilesDirty(due.map(uriOf), true) // or a name that was once used would stay so
    for (const info of due) program.analyzeFile(uriOf(info))
    for (const info of due) {
      const diagnostics = info.sourceFile.getDiagnostics(config)
      found.set(uriOf(info).key, { fileUri: uriOf(info), diagnostics })
    }
  }

  return (reach) => {
    const changed = [...stamps.keys()].filter((info) => stamps.get(info) !== stamp(info))
    if (changed.length && findsCycles) return null // it would keep those that are gone
    if (changed.length) update(changed, reach)
    for (const info of changed) stamps.delete(info)
    for (const info of program.getSourceFileInfoList()) {
      if (!stamps.has(info)) stamps.set(info, stamp(info))
    }
    let out = ""
    console.info = console.log = (text) => (out += text)
    print({ ...results, diagnostics: [...found.values()] })
    return { status: 0, out, err: logged }
  }
}

function serve(check) {
  let data = Buffer.alloc(0)
  process.stdin.on("data", (chunk) => {
    data = Buffer.concat([data, chunk])
    const [header, length] = data.toString("latin1", 0, 64).match(/^\D+(\d+)\r\n\r\n/) ?? []
    if (header && data.length >= header.length + Number(length)) {
      const { id, params } = JSON.parse(data.subarray(header.length))
      data = Buffer.alloc(0) // requests come one at a time
      const body = JSON.stringify({ id, result: check(params) })
      process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`)
    }
  })
}
