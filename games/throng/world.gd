## A benchmark scene of about THRONG_NODES nodes, in things of three nodes each, of which every
## fifth moves. THRONG_KIND is "3d", "2d" or "ui". Things are siblings, or with THRONG_DEPTH lie
## in one another, so many deep. Each tick frees THRONG_SPAWNS of them, and makes as many anew.
extends Node

const Makers := preload("res://makers.gd")
const ACTOR := preload("res://actor.gd")

var _makers := Makers.new(OS.get_environment("THRONG_KIND"))
var _spawns := OS.get_environment("THRONG_SPAWNS").to_int()
var _movers: Array[Node] = []
var _passing: Array[Node] = []
var _made := 0
var _tick := 0

@onready var _things := maxi(OS.get_environment("THRONG_NODES").to_int(), 48) / 3
@onready var _side := ceili(sqrt(_things))


func _ready() -> void:
	var depth := maxi(OS.get_environment("THRONG_DEPTH").to_int(), 1)
	add_child(_makers.player())
	var parent: Node = self
	for index in _things:
		var heads_chain := index % depth == 0
		var thing := _make("Thing_%d" % index, index % 5 == 0)
		thing.position = _place(index) - _place(0 if heads_chain else index - 1)
		(self if heads_chain else parent).add_child(thing)
		parent = thing
		if index % (5 * depth) == 0:
			_movers.append(thing)


func _physics_process(_delta: float) -> void:
	_tick += 1
	var stride: Variant = _makers.point(Vector2.RIGHT.rotated(_tick * 0.05) / 100.0)
	for mover in _movers:
		mover.position += stride
	for _spawn in _spawns:
		var thing := _make("Shot_%d" % _made, true)
		thing.position = _place(_made % _things) + _makers.point(Vector2(0.5, 0.5))
		add_child(thing)
		_passing.append(thing)
		_made += 1
	while _passing.size() > 10 * _spawns:
		_passing.pop_front().queue_free()


func _make(thing_name: String, acts: bool) -> Node:
	var thing := _makers.thing(acts)
	thing.name = thing_name
	if acts:
		thing.set_script(ACTOR)
		thing.add_to_group("enemies")
	return thing


func _place(index: int) -> Variant:
	return _makers.point(Vector2(index % _side, index / _side))
