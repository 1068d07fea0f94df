-- For ardour7-lua: makes a project with Roomwalk on a stereo track.
-- Arguments: the project's folder, and a file whose lines hold a frame, a share and a parameter's name.

AudioEngine:set_backend("None (Dummy)", "", "")
local session = assert(create_session(arg[1], "project", 48000))
local track = session:new_audio_track(2, 2, nil, 1, "Track", ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal, true):front()
for side = 0, 1 do
  track:output():audio(side):connect(session:master_out():input():audio(side):name())
end

local insert = ARDOUR.LuaAPI.new_plugin(session, "Roomwalk", ARDOUR.PluginType.VST3, "")
assert(not insert:isnil(), "Ardour has not found the plugin")
track:add_processor_by_index(insert, 0, nil, true)
local plugin = insert:to_insert():plugin(0)
assert(plugin:load_preset(plugin:preset_by_label("scene")), "Ardour has not loaded the preset")

local indices = {}
for index = 0, plugin:parameter_count() - 1 do
  indices[plugin:parameter_label(index)] = index
end
local held = {}
for line in io.lines(arg[2]) do
  local frame, share, name = line:match("(%d+) (%S+) (.+)")
  local lane, points, range = ARDOUR.LuaAPI.plugin_automation(insert, indices[name])
  -- Ardour draws lines between points, so a step takes two. It rounds their times to beats' ticks of 12.5 frames.
  points:add(Temporal.timepos_t(tonumber(frame) - 25), held[name] or range.normal, false, false)
  held[name] = range.lower + tonumber(share) * (range.upper - range.lower)
  points:add(Temporal.timepos_t(tonumber(frame)), held[name], false, false)
  local parameter = Evoral.Parameter(ARDOUR.AutomationType.PluginAutomation, 0, indices[name])
  insert:to_automatable():automation_control(parameter, false):set_automation_state(ARDOUR.AutoState.Play)
end

session:save_state("", false, false, false, false, false)
close_session()
