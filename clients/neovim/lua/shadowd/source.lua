-- A whole file as a shadow has it.
local Page = require("shadowd.page")
local cli = require("shadowd.cli")
local shadows = require("shadowd.shadows")
local text = require("shadowd.text")

local M = {}

local pages = {}

local function draw_bar(page)
  local now = shadows.get(page.shadow.id)
  local bar = { { page.path }, { "in the shadow " .. shadows.label(page.shadow), "Comment" } }
  if now and now.revision > page.revision then
    table.insert(bar, 1, { " The shadow has changed since ", "ShadowdAlert" })
  end
  page:bar(bar)
end

local function lines_of(bytes)
  if bytes:find("\0", 1, true) then
    return { "A binary file." }
  end
  return text.lines(text.as_utf8((bytes:gsub("^\239\187\191", ""):gsub("\r\n", "\n"))))
end

--- In a task. Returns the page and its lines, or nil if the shadow has no such file.
function M.load(shadow, path, revision)
  -- The whole path, since a name may begin with a dash.
  local read = cli.output({ "cat", shadow.id, vim.fs.joinpath(shadow.workspace, path) })
  if read.code ~= 0 then
    return nil
  end
  local name, lines = shadow.id .. "/" .. path, lines_of(read.stdout)
  local page = pages[name] and pages[name]:exists() and pages[name] or Page.new(name, {})
  pages[name], page.shadow, page.path, page.revision = page, shadow, path, revision
  page:draw(vim.tbl_map(function(line)
    return { { line } }
  end, lines))
  -- Not 'filetype', whose plugins would take it for a file of the project.
  vim.bo[page.buffer].syntax = vim.filetype.match({ filename = path }) or ""
  draw_bar(page)
  return page, lines
end

shadows.on_change(function()
  vim.tbl_map(draw_bar, pages)
end)

return M
