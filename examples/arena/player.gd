extends CharacterBody3D

signal hit(damage: int)
signal died
signal scored(coins: int)

const SPEED: float = 5.0
const JUMP_SPEED: float = 5.5
const GUN_RANGE: float = 12.0

@export var health: int = 100
var coins: int = 0

@onready var _weapon: Node3D = $WeaponPivot
@onready var _muzzle_flash: GPUParticles3D = $WeaponPivot/MuzzleFlash
@onready var _animation: AnimationPlayer = $AnimationPlayer


func _physics_process(delta: float) -> void:
	var wish: Vector2 = Input.get_vector("move_left", "move_right", "move_forward", "move_back")
	if health <= 0:
		wish = Vector2.ZERO
	velocity = Vector3(wish.x * SPEED, velocity.y, wish.y * SPEED) + get_gravity() * delta
	if wish != Vector2.ZERO:
		_weapon.rotation.y = atan2(-wish.x, -wish.y)
	if is_on_floor() and Input.is_action_just_pressed("jump"):
		velocity.y = JUMP_SPEED
	if Input.is_action_just_pressed("fire"):
		_fire()
	move_and_slide()


func take_damage(damage: int) -> void:
	if health <= 0:
		return
	health = maxi(health - damage, 0)
	_animation.play("hurt")
	hit.emit(damage)
	if health == 0:
		died.emit()


func collect_coin() -> void:
	coins += 1
	scored.emit(coins)


func _fire() -> void:
	_muzzle_flash.restart()
	var from: Vector3 = _weapon.global_position
	var to: Vector3 = from - _weapon.global_basis.z * GUN_RANGE
	var ray := PhysicsRayQueryParameters3D.create(from, to, collision_mask, [get_rid()])
	var target: Node = get_world_3d().direct_space_state.intersect_ray(ray).get("collider")
	if target != null and target.is_in_group("enemies"):
		target.queue_free()
