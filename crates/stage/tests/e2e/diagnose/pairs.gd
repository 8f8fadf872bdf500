extends "res://builder.gd"

const BODIES = ["CharacterBody", "RigidBody", "StaticBody", "AnimatableBody"]

var recipes = []
var sensors = []
var signalled = {}
var stopped = {}
var suffix = "%dD" % DIMENSIONS
var right = Vector2(20, 0) if DIMENSIONS == 2 else Vector3.RIGHT
var down = Vector2(0, 20) if DIMENSIONS == 2 else Vector3.DOWN


func _ready():
	for pair in PAIRS:
		var type = any_of(["Area", "Area", "Area", "CharacterBody", "RigidBody", "RigidBody", "RayCast"])
		var is_body = type in BODIES
		var other_type = any_of(BODIES if is_body else BODIES + ["Area", "Area"])
		var place = right * 10 * (pair % 20) + down * 10 * (pair / 20)
		var apart = 4.0 if chance(0.1) else 0.7 if type == "Area" else 1.01
		var recipe = [apart]
		var sensor = _one(type, "A%d" % pair, place, recipe)
		var target = _one(other_type, "B%d" % pair, place + right * apart, recipe)
		if other_type != "Area" and is_body and chance(0.1):
			var both = [sensor, target] if chance(0.5) else [target, sensor]
			both[0].add_collision_exception_with(both[1])
			recipe.append("excepted")
		if type == "Area" or (type == "RigidBody" and chance(0.5)):
			signalled[pair] = false
			if type == "RigidBody":
				sensor.contact_monitor = chance(0.8)
				sensor.max_contacts_reported = 4 if chance(0.8) else 0
			var event = "area_entered" if other_type == "Area" else "body_entered"
			sensor.connect(event, func(_node): signalled[pair] = true)
		sensors.append(sensor)
		recipes.append(JSON.stringify(recipe))


func _one(type, label, place, recipe):
	var properties = {
		collision_layer = any_of([0, 1, 2, 3, 3, 5, 7, 7, 1 << 31 | 1]),
		collision_mask = any_of([0, 1, 2, 3, 3, 6, 7, 7, 1 << 31 | 2]),
		disable_mode = any_of([0, 1, 2]),
		monitoring = chance(0.9),
		monitorable = chance(0.75),
		freeze = label.begins_with("B") and chance(0.3),
		freeze_mode = any_of([0, 1]),
		enabled = chance(0.9),
		collide_with_areas = chance(0.7),
		collide_with_bodies = chance(0.9),
	}
	var mode = PROCESS_MODE_DISABLED if chance(0.1) else PROCESS_MODE_INHERIT
	var of_shape = {disabled = true} if chance(0.04) else {shape = null} if chance(0.04) else {}
	recipe.append([type, properties.duplicate(), mode, of_shape])
	properties.merge({position = place, gravity_scale = 0, target_position = right})
	var holder = add(self, "Node" + suffix, "Holds" + label, {process_mode = mode})
	if type == "RayCast":
		return add(holder, type + suffix, label, properties)
	return solid(holder, type + suffix, label, properties, of_shape)


func push_together():
	for pair in PAIRS:
		var sensor = sensors[pair]
		if sensor.is_class("RigidBody" + suffix):
			sensor.linear_velocity = right * 3
		elif sensor.is_class("CharacterBody" + suffix):
			stopped[pair] = sensor.can_process() and sensor.move_and_collide(right / 2, true) != null


func verdicts():
	return range(PAIRS).map(_has_met)


func _has_met(pair):
	var sensor = sensors[pair]
	if sensor.is_class("RayCast" + suffix):
		return sensor.is_colliding()
	if sensor.is_class("RigidBody" + suffix):
		var speed = sensor.linear_velocity.x / right.x
		var has_moved = sensor.can_process() or sensor.disable_mode == 2
		return has_moved and speed < 2.5 and signalled.get(pair, true)
	return stopped.get(pair, signalled.get(pair))
