## Hovers at its post until its detection zone finds the player, then gives chase.
extends CharacterBody3D

const Player := preload("res://player.gd")
const SPEED: float = 2.0
const REACH: float = 1.2
const DAMAGE: int = 20

var mood: String = "guard"
var cooldown: float = 0.0
var _target: Player

@onready var _agent: NavigationAgent3D = $NavigationAgent3D
@onready var _zone: Area3D = $EnemyDetectionZone


func _ready() -> void:
	_zone.collision_mask = collision_mask


func _physics_process(delta: float) -> void:
	cooldown = maxf(cooldown - delta, 0.0)
	velocity = Vector3.ZERO
	if _target == null:
		return
	if global_position.distance_to(_target.global_position) > REACH:
		_agent.target_position = _target.global_position
		var way: Vector3 = _agent.get_next_path_position() - global_position
		velocity = Vector3(way.x, 0.0, way.z).normalized() * SPEED
		move_and_slide()
	elif cooldown == 0.0:
		cooldown = 1.0
		_target.take_damage(DAMAGE)


func _on_zone_body_entered(body: Node3D) -> void:
	if body is Player:
		_target = body
		mood = "chase"


func _on_zone_body_exited(body: Node3D) -> void:
	if body == _target:
		_target = null
		mood = "guard"
