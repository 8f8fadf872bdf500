## What eval's code runs in. The last line is replaced by it.
extends RefCounted

# A project may have made any warning an error.
@warning_ignore_start("untyped_declaration", "inferred_declaration", "inference_on_variant")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access", "unsafe_call_argument")
@warning_ignore_start("unsafe_cast", "return_value_discarded", "redundant_await")
@warning_ignore_start("unreachable_code", "unused_variable", "integer_division")

var _self: Node
var _nodes: Dictionary
var _ran_out: bool = false
var _is_timed: bool = true
var _deadline: int = 0


func node(reference: String) -> Node:
	return _nodes[reference] if _nodes.has(reference) else _self.get_node(reference)


func _is_late() -> bool:
	if _deadline == 0:
		_deadline = Time.get_ticks_msec() + 1000
	_ran_out = _is_timed and Time.get_ticks_msec() > _deadline
	return _ran_out


func _run(base: Variant, nodes: Dictionary) -> Variant:
	_self = base
	_nodes = nodes
	return "CODE"
