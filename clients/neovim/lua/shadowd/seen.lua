-- Which hunks of one shadow have been on screen. An id hashes a hunk's path, place and both texts.
local Seen = {}
Seen.__index = Seen

function Seen.new()
  -- `offered` holds the paths, by id, of the hunks that the user asked to read. One that came
  -- later does not count by being on screen, where it may have appeared while nobody looked.
  return setmetatable({ offered = {}, parts = {} }, Seen)
end

local function paths_by_id(diff)
  local found = {}
  for _, file in ipairs(diff.files) do
    for _, hunk in ipairs(file.hunks) do
      found[hunk.id] = hunk.path
    end
  end
  return found
end

function Seen:offer(diff)
  self.offered = paths_by_id(diff)
end

--- If the agent makes a rejected hunk again, it has the same id, and must be read again.
function Seen:forget(hunk)
  self.offered[hunk.id], self.parts[hunk.id] = nil, nil
end

--- The files that are not as they were offered.
function Seen:changed(diff)
  local now, paths = paths_by_id(diff), {}
  for _, sides in ipairs({ { now, self.offered }, { self.offered, now } }) do
    for id, path in pairs(sides[1]) do
      paths[path] = paths[path] or not sides[2][id] or nil
    end
  end
  return vim.iter(vim.spairs(paths)):map(function(path)
    return path
  end):totable()
end

function Seen:note(rows, window)
  vim.api.nvim_win_call(window, function()
    local top, room = vim.fn.line("w0"), vim.fn.winheight(0)
    local height = vim.api.nvim_win_text_height(0, { start_row = top - 1, end_row = top - 1 }).all
    -- Of a row that is taller than the window, only a piece is in sight.
    for number = height > room and top + 1 or top, vim.fn.line("w$") do
      local row = rows[number]
      if row and row.part and self.offered[row.hunk.id] and vim.fn.foldclosed(number) < 0 then
        self.parts[row.hunk.id] = self.parts[row.hunk.id] or {}
        self.parts[row.hunk.id][row.part] = true
      end
    end
  end)
end

--- Each hunk with a changed line that was never shown, as { hunk, number of that line's row }.
function Seen:unread(rows)
  local found, last = {}, nil
  for number, row in ipairs(rows) do
    local hunk = row.hunk
    if row.part and hunk ~= last then
      local cut_here = not hunk.whole and row.part == hunk.parts
      if cut_here or not (self.parts[hunk.id] or {})[row.part] then
        last = hunk
        table.insert(found, { hunk = hunk, number = number })
      end
    end
  end
  return found
end

return Seen
