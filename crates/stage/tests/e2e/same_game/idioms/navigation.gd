extends Node2D
## Asks its agent for the next point only now and then, and counts what the agent signals.

var agent = NavigationAgent2D.new()
var signalled = 0


func _ready():
	var region = NavigationRegion2D.new()
	region.navigation_polygon = NavigationPolygon.new()
	region.navigation_polygon.vertices = [Vector2(-9, -9), Vector2(400, -9), Vector2(400, 400)]
	region.navigation_polygon.add_polygon([0, 1, 2])
	region.top_level = true
	add_child(region)
	add_child(agent)
	for name in ["path_changed", "navigation_finished", "target_reached"]:
		agent.connect(name, func(): signalled += 1)


func _physics_process(_delta):
	var tick = Engine.get_physics_frames()
	if tick % 15 == 0:
		agent.target_position = Vector2(100 + tick, 50)
	if tick % 15 == 12:
		position = agent.get_next_path_position()
