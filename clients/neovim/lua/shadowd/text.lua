-- Names and messages come from models and file systems, and must stay text.
local M = {}

--- One line, with control characters as escapes.
function M.line(text)
  return (text:gsub("[%z\1-\8\10-\31\127]", function(character)
    return ("\\x%02x"):format(character:byte())
  end))
end

function M.count(number, noun)
  return ("%d %s%s"):format(number, noun, number == 1 and "" or "s")
end

function M.some(names)
  local named = table.concat(names, ", ", 1, math.min(#names, 3))
  return #names > 3 and ("%s and %d more"):format(named, #names - 3) or named
end

function M.paths(files)
  return M.some(vim.tbl_map(function(file)
    return file.path
  end, files))
end

function M.lines(text)
  return vim.split((text:gsub("\n$", "")), "\n", { plain = true })
end

--- Lua strings with bytes that are not UTF-8 do not survive this round trip.
function M.as_utf8(bytes)
  local valid = vim.iconv(vim.iconv(bytes, "utf-8", "utf-16le") or "", "utf-16le", "utf-8") == bytes
  return valid and bytes or vim.iconv(bytes, "latin1", "utf-8")
end

function M.say(message, level)
  local lines = vim.tbl_map(M.line, M.lines(message))
  vim.notify("shadowd: " .. table.concat(lines, "\n"), vim.log.levels[level or "INFO"])
end

return M
