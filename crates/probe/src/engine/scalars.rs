//! Engine values that are small enough to record on every tick.

use godot::builtin::VariantType as Type;
use godot::prelude::*;
use stage_model::state::{SCALAR_TEXT_CHARS, Scalar};

/// The first characters of a text that may be huge, with an ellipsis if there are more.
pub fn text_head<T: FromIterator<char>>(text: &GString, limit: usize) -> T {
    let chars = text.chars();
    chars.iter().copied().take(limit).chain((chars.len() > limit).then_some('…')).collect()
}

pub fn scalar(value: &Variant) -> Scalar {
    match value.get_type() {
        Type::BOOL => Scalar::Bool(value.to()),
        Type::INT => Scalar::Int(value.to()),
        Type::FLOAT => Scalar::Float(value.to()),
        Type::STRING | Type::STRING_NAME => {
            let text = value.stringify();
            let head = text.chars().iter().take(SCALAR_TEXT_CHARS).collect();
            if text.len() > SCALAR_TEXT_CHARS { Scalar::TextHead(head) } else { Scalar::Text(head) }
        }
        Type::VECTOR2 => Scalar::Vector2(value.to::<Vector2>().to_array()),
        Type::VECTOR3 => Scalar::Vector3(value.to::<Vector3>().to_array()),
        Type::VECTOR2I => Scalar::Vector2i(value.to::<Vector2i>().to_array()),
        Type::VECTOR3I => Scalar::Vector3i(value.to::<Vector3i>().to_array()),
        _ => Scalar::Absent,
    }
}

/// Whether the value is the scalar that it was; for text, without making a copy.
pub fn is_still(known: &Scalar, value: &Variant) -> bool {
    match (known, value.get_type()) {
        (Scalar::Text(known), Type::STRING) => known.chars().eq(value.to::<GString>().chars().iter().copied()),
        (Scalar::TextHead(known), Type::STRING) => {
            let text = value.to::<GString>();
            text.len() > SCALAR_TEXT_CHARS && known.chars().eq(text.chars()[..SCALAR_TEXT_CHARS].iter().copied())
        }
        _ => *known == scalar(value),
    }
}

pub fn is_list(value: &Variant) -> bool {
    value.get_type().ord() >= Type::ARRAY.ord()
}
