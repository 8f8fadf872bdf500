extends Node2D
## Awaits timers, tweens, frames and its own signals, and pauses the tree.

signal go

var laps = 0


func _ready():
	_lap()
	while true:
		await get_tree().create_timer(0.2).timeout
		get_tree().paused = true
		await get_tree().process_frame
		get_tree().paused = false
		go.emit()


func _lap():
	await go
	await create_tween().tween_property(self, "position:x", laps * 10.0, 0.1).finished
	laps += 1
	_lap.call_deferred()
