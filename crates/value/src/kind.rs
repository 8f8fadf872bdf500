//! Godot's `Variant.Type`.

macro_rules! kinds {
    ($($kind:ident)*) => {
        /// A Variant type. The discriminant is Godot's ordinal.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Kind { $($kind),* }

        const KINDS: &[(Kind, &str)] = &[$((Kind::$kind, stringify!($kind))),*];
    };
}

kinds! {
    Nil Bool Int Float String Vector2 Vector2i Rect2 Rect2i Vector3 Vector3i Transform2D Vector4 Vector4i Plane
    Quaternion Aabb Basis Transform3D Projection Color StringName NodePath Rid Object Callable Signal Dictionary Array
    PackedByteArray PackedInt32Array PackedInt64Array PackedFloat32Array PackedFloat64Array PackedStringArray
    PackedVector2Array PackedVector3Array PackedColorArray PackedVector4Array
}

impl Kind {
    pub fn from_ordinal(ordinal: i64) -> Option<Kind> {
        KINDS.get(usize::try_from(ordinal).ok()?).map(|(kind, _)| *kind)
    }

    pub fn from_name(name: &str) -> Option<Kind> {
        KINDS.iter().map(|(kind, _)| *kind).find(|kind| kind.name() == name)
    }

    /// The name that GDScript and scene files use.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Bool => "bool",
            Kind::Int => "int",
            Kind::Float => "float",
            Kind::Aabb => "AABB",
            Kind::Rid => "RID",
            _ => KINDS[self as usize].1,
        }
    }

    /// What a packed array holds.
    pub fn element(self) -> Option<Kind> {
        Some(match self {
            Kind::PackedByteArray | Kind::PackedInt32Array | Kind::PackedInt64Array => Kind::Int,
            Kind::PackedFloat32Array | Kind::PackedFloat64Array => Kind::Float,
            Kind::PackedStringArray => Kind::String,
            Kind::PackedVector2Array => Kind::Vector2,
            Kind::PackedVector3Array => Kind::Vector3,
            Kind::PackedVector4Array => Kind::Vector4,
            Kind::PackedColorArray => Kind::Color,
            _ => return None,
        })
    }

    /// The members of a vector, rectangle, matrix or colour, and none for any other kind.
    pub fn members(self) -> &'static [(&'static str, Kind)] {
        use Kind::*;
        match self {
            Vector2 => &[("x", Float), ("y", Float)],
            Vector2i => &[("x", Int), ("y", Int)],
            Vector3 => &[("x", Float), ("y", Float), ("z", Float)],
            Vector3i => &[("x", Int), ("y", Int), ("z", Int)],
            Vector4 | Quaternion => &[("x", Float), ("y", Float), ("z", Float), ("w", Float)],
            Vector4i => &[("x", Int), ("y", Int), ("z", Int), ("w", Int)],
            Color => &[("r", Float), ("g", Float), ("b", Float), ("a", Float)],
            Rect2 => &[("position", Vector2), ("size", Vector2)],
            Rect2i => &[("position", Vector2i), ("size", Vector2i)],
            Aabb => &[("position", Vector3), ("size", Vector3)],
            Plane => &[("normal", Vector3), ("d", Float)],
            Transform2D => &[("x", Vector2), ("y", Vector2), ("origin", Vector2)],
            Basis => &[("x", Vector3), ("y", Vector3), ("z", Vector3)],
            Transform3D => &[("basis", Basis), ("origin", Vector3)],
            Projection => &[("x", Vector4), ("y", Vector4), ("z", Vector4), ("w", Vector4)],
            _ => &[],
        }
    }

    /// How many numbers spell one value of this kind.
    pub fn width(self) -> usize {
        self.members().iter().map(|(_, kind)| kind.width()).sum::<usize>().max(1)
    }

    /// Whether its numbers are whole.
    pub fn is_integral(self) -> bool {
        self == Kind::Int || self.members().first().is_some_and(|(_, kind)| kind.is_integral())
    }
}
