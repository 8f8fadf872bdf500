extends "res://builder.gd"

var litter


## All of this is as games have it on purpose.
func _ready():
	solid(self, "StaticBody2D", "Floor")
	solid(self, "Area2D", "HurtBox", {collision_mask = 0})
	heard(solid(self, "Area2D", "Sword", {}, {disabled = true}))
	sprite(solid(self, "CharacterBody2D", "Pooled", {visible = false}, {disabled = true}), "Picture")
	add(self, "CollisionShape2D", "Outline", {shape = CircleShape2D.new()})
	add(self, "ColorRect", "FadeIn", {modulate = Color(1, 1, 1, 0)})
	heard(add(self, "Button", "Back", {position = Vector2(200, 0), size = Vector2(40, 40)}), "pressed")
	add(self, "ColorRect", "Modal", {position = Vector2(200, 0), size = Vector2(40, 40)})


func plant():
	push_error("Something broke")
	sprite(self, "Lost", {position = Vector2(NAN, 0)})
	var coins = add(self, "Node2D", "Coins")
	for coin in 30:
		heard(solid(coins, "Area2D", "Coin%d" % coin, {collision_mask = 0}))
	sprite(heard(solid(self, "Area2D", "Gem", {}, {disabled = true})), "Picture")
	add(add($Floor, "Node2D", "Pivot"), "CollisionShape2D", "Stray", {shape = CircleShape2D.new()})
	heard(solid(self, "RigidBody2D", "Ball", {position = Vector2(0, -20)}))
	var enemies = add(self, "Node2D", "Enemies", {modulate = Color(1, 1, 1, 0)})
	sprite(solid(enemies, "CharacterBody2D", "Enemy", {position = Vector2(300, 0)}), "Picture")
	add(solid(get_parent(), "Area2D", "Key"), "Sprite2D", "Faceless")
	add(self, "MeshInstance3D", "Unfilmed", {mesh = BoxMesh.new()})
	heard(add(self, "Button", "Start", {size = Vector2(40, 40)}), "pressed")
	add(self, "ColorRect", "Film", {size = Vector2(40, 40), color = Color(0, 0, 0, 0)})
	solid(self, "RigidBody2D", "Faller", {position = Vector2(100, 0)})
	litter = add(self, "Node", "Litter")


func _physics_process(_delta):
	if litter and Engine.get_physics_frames() % 6 == 0:
		litter.add_child(Node.new())
