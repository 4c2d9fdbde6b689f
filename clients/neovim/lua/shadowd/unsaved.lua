-- The buffers with changes that are not on disk.
local link = require("shadowd.link")

local M = {}

--- Also says whether any file is open.
local function modified()
  local found, any = {}, false
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].buftype == "" then
      local name = vim.api.nvim_buf_get_name(buffer)
      if name ~= "" and not name:find("^%a[%w+.-]+://") then
        any = true
        found[name] = vim.bo[buffer].modified and buffer or nil
      end
    end
  end
  return found, any
end

local begun = false

--- Begins with the first open file rather than the first change, which then counts at once.
function M.update()
  local buffers, any = modified()
  begun = begun or any
  if begun then
    local paths = vim.tbl_keys(buffers)
    table.sort(paths)
    link.hold(paths)
  end
end

--- The words for `shadowctl open`, and the temporary files that they name.
function M.for_open(workspace)
  local words, copies = {}, {}
  for name, buffer in pairs((modified())) do
    local path = vim.fs.relpath(workspace, vim.fn.resolve(name))
    if path and not ("/" .. path):find("/.git/", 1, true) then
      local copy, flags = vim.fn.tempname(), vim.o.cpoptions
      -- Only :write knows the bytes that saving would give. With "+", it would count as saving.
      vim.opt.cpoptions:remove("+")
      local ok, problem = pcall(vim.api.nvim_buf_call, buffer, function()
        vim.cmd("silent noautocmd keepalt write! " .. vim.fn.fnameescape(copy))
      end)
      vim.o.cpoptions = flags
      if not ok then
        error({ message = ("The unsaved %s cannot be written."):format(path), hint = problem })
      end
      vim.list_extend(words, { "--unsaved", vim.fs.joinpath(workspace, path), copy })
      table.insert(copies, copy)
    end
  end
  return words, copies
end

return M
