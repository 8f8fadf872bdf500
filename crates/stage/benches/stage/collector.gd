## A snapshot and an outline as a plain GDScript tool would make them. Prints the median times.
extends SceneTree

const RUNS: int = 21
const RADIUS: float = 50.0
const LISTED: int = 15

var _snapshot_ms: Array[float] = []
var _outline_ms: Array[float] = []


func _process(_delta: float) -> bool:
	if Engine.get_physics_frames() < 10:
		return false
	_snapshot_ms.append(_time(func() -> Variant: return _snapshot()))
	_outline_ms.append(_time(func() -> Variant: return _outline(root)))
	if _snapshot_ms.size() < RUNS:
		return false
	print(JSON.stringify({"snapshot": _snapshot_ms, "outline": _outline_ms}))
	return true


func _time(collect: Callable) -> float:
	var start: int = Time.get_ticks_usec()
	JSON.stringify(collect.call())
	return (Time.get_ticks_usec() - start) / 1000.0


func _snapshot() -> Array[Dictionary]:
	var camera: Camera3D = root.get_camera_3d()
	var seen: Array[Array] = []
	for body: Node3D in root.find_children("*", "CollisionObject3D", true, false):
		var distance: float = body.global_position.distance_to(camera.global_position)
		if distance <= RADIUS and camera.is_position_in_frustum(body.global_position):
			seen.append([distance, body])
	seen.sort_custom(func(a: Array, b: Array) -> bool: return a[0] < b[0])
	var entries: Array[Dictionary] = []
	for pair: Array in seen.slice(0, LISTED):
		var body: Node3D = pair[1]
		var entry: Dictionary = {"class": body.get_class(), "path": body.get_path()}
		for property: String in ["global_position", "velocity", "health", "mood"]:
			entry[property] = body.get(property)
		entries.append(entry)
	return entries


func _outline(node: Node) -> Dictionary:
	var children: Array[Dictionary] = []
	for child: Node in node.get_children():
		children.append(_outline(child))
	return {"name": node.name, "class": node.get_class(), "children": children}
