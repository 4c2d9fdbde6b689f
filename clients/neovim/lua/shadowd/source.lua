-- A whole file as a shadow has it.
local Page = require("shadowd.page")
local cli = require("shadowd.cli")
local shadows = require("shadowd.shadows")
local task = require("shadowd.task")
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

--- In a task.
function M.fill(page)
  if page.lines then
    return
  end
  -- The whole path, since a name may begin with a dash.
  local path, revision = vim.fs.joinpath(page.shadow.workspace, page.path), page.revision
  local read = cli.output({ "cat", page.shadow.id, path })
  if read.code ~= 0 then
    task.stop(vim.trim(read.stderr))
  elseif page.lines or page.revision ~= revision or not page:exists() then
    return
  end
  page.lines = lines_of(read.stdout)
  page:draw(vim.tbl_map(function(line)
    return { { line } }
  end, page.lines))
  -- Not 'filetype', whose plugins would take it for a file of the project.
  vim.bo[page.buffer].syntax = vim.filetype.match({ filename = page.path }) or ""
  if page.on_fill then
    page.on_fill()
  end
end

--- It gets its `lines` only when it is shown, as a report can name hundreds of files.
function M.page(shadow, path, revision)
  local name = shadow.id .. "/" .. path
  local page = pages[name]
  local function fill()
    task.run(M.fill, page)
  end
  if not (page and page:exists()) then
    page = Page.new(name, {})
    pages[name], page.shadow, page.path = page, shadow, path
    vim.b[page.buffer].shadowd_id = shadow.id
    vim.api.nvim_create_autocmd("BufWinEnter", { buffer = page.buffer, callback = fill })
  end
  if page.revision ~= revision then
    page.revision, page.lines = revision, nil
    page:draw({})
    if #vim.fn.win_findbuf(page.buffer) > 0 then
      fill()
    end
  end
  draw_bar(page)
  return page
end

shadows.on_change(function()
  vim.tbl_map(draw_bar, pages)
end)

return M
