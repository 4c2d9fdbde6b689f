-- A verdict's items in the quickfix list.
local report = require("shadowd.report")
local shadows = require("shadowd.shadows")
local source = require("shadowd.source")
local text = require("shadowd.text")

local M = {}

local listed = {}

--- A report counts the lines of the merged file, which the user's own edits may have shifted.
local function nearest(lines, line, wanted)
  for distance = 0, wanted ~= "" and #lines + line or -1 do
    for _, number in ipairs({ line - distance, line + distance }) do
      local found = lines[number]
      if found and vim.trim(vim.fn.strcharpart(text.line(found), 0, 400)) == wanted then
        return number
      end
    end
  end
  return line
end

--- Reports count code points, and the quickfix list bytes.
local function byte_column(line_text, column)
  local before = vim.fn.strcharpart(line_text, 0, column - 1)
  return #before + column - vim.fn.strchars(before)
end

local function entry_for(item, shadow, page)
  local message = text.line((item.message:gsub("%s*\n%s*", " ")))
  local entry = { type = item.type, text = ("%s: %s"):format(item.kind, message) }
  if (item.path or "") == "" then
    return entry
  end
  entry.bufnr = page and page.buffer or vim.fn.bufadd(vim.fs.joinpath(shadow.workspace, item.path))
  entry.module, entry.lnum = text.line(item.path), math.max(item.line or 1, 1)
  if (item.cell or 0) > 0 then
    entry.lnum, entry.text = 1, ("cell %d, line %d: %s"):format(item.cell, item.line, entry.text)
  else
    local line_text = text.line(text.as_utf8(item.line_text or ""))
    entry.lnum = nearest(page and page.lines or {}, entry.lnum, vim.trim(line_text))
    entry.col = item.column and byte_column(line_text, item.column)
  end
  return entry
end

--- A file that would be written opens as the shadow has it, and any other as it is.
function M.fill(shadow, reply)
  local verdict, written, pages, id = report.describe(reply), {}, {}, nil
  local function entries()
    return vim.tbl_map(function(item)
      local page = pages[item.path]
      return entry_for(item, shadow, page and page:exists() and page)
    end, verdict.items)
  end
  -- The jump came before the file's text, so the places are settled now.
  local function settle()
    local index, items = vim.fn.getqflist({ id = id, idx = 0 }).idx, entries()
    local current = items[index] or {}
    vim.fn.setqflist({}, "r", { id = id, items = items, idx = index })
    if current.bufnr == vim.api.nvim_get_current_buf() then
      vim.fn.cursor(current.lnum, math.max(current.col or 1, 1))
    end
  end
  for _, page in pairs(listed) do
    page.on_fill = nil
  end
  listed = pages
  for _, file in ipairs(reply.files or {}) do
    written[file.path] = file.change ~= "deleted"
  end
  for _, item in ipairs(verdict.items) do
    if written[item.path] then
      pages[item.path] = source.page(shadow, item.path, reply.revision)
      pages[item.path].on_fill = settle
    end
  end
  local ours = vim.fn.getqflist({ context = 0 }).context == "shadowd"
  local title = text.line(("%s: %s"):format(shadows.label(shadow), verdict.summary))
  if #verdict.items > 0 or ours then
    local list = { title = title, items = entries(), context = "shadowd" }
    vim.fn.setqflist({}, ours and "r" or " ", list)
    id = vim.fn.getqflist({ id = 0 }).id
  end
  return verdict
end

--- Without taking the cursor, which may be anywhere by the time that a check ends.
function M.open()
  local window = vim.api.nvim_get_current_win()
  vim.cmd("botright copen " .. math.min(vim.fn.getqflist({ size = 0 }).size + 2, 10))
  vim.bo.modeline = false
  vim.api.nvim_set_current_win(window)
end

return M
