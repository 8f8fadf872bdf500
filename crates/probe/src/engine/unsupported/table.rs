//! C++ method tables: finding a method's slot, and giving one object a changed copy.

use std::cell::Cell;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A C++ object with virtual methods. Its first word points to its table.
pub type Address = *mut *const usize;

const SLOT_BITS: usize = 10;
/// More than any of the engine's classes has.
const MAX_SLOTS: usize = 1 << SLOT_BITS;
/// The words before slot 0, which the compiler's own casts read.
const TYPE_WORDS: usize = 2;
/// Before those, a copy has the engine's own table and a note of Stage's.
const ORIGINAL: usize = TYPE_WORDS + 1;
const NOTE: usize = TYPE_WORDS + 2;

/// A table that is never freed, since nothing tells when the last object that has it is gone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table(*const usize);

impl Table {
    /// # Safety
    /// The object is alive.
    #[inline]
    pub unsafe fn of(object: Address) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { *object })
    }

    /// # Safety
    /// The object is alive, and this is its own table or a copy of that.
    pub unsafe fn give_to(self, object: Address) {
        // SAFETY: as the caller promises. Other threads may be calling the object.
        unsafe { AtomicPtr::from_ptr(object.cast::<*mut usize>()) }.store(self.0.cast_mut(), Ordering::Release);
    }

    /// Whether the engine was built by GCC or Clang, whose methods give back a struct as a C function does.
    ///
    /// Their tables start with the object's offset, where Microsoft's compiler leaves the end of whatever came before.
    pub fn returns_structs_as_c_does(self) -> bool {
        // SAFETY: a table lies amid the engine's constants.
        !cfg!(windows) || unsafe { *self.0.sub(TYPE_WORDS) == 0 }
    }

    /// A copy of one of the engine's own tables with these slots replaced, unless it lacks one of them.
    pub fn changed<Note>(self, replaced: &[(usize, *const ())], note: &'static Note) -> Option<Self> {
        let mut words = vec![std::ptr::from_ref(note) as usize, self.0 as usize];
        // SAFETY: a table lies amid the engine's constants and holds no null, so the first null is at or past its end.
        unsafe {
            words.extend((1..=TYPE_WORDS).rev().map(|before| *self.0.sub(before)));
            words.extend((0..MAX_SLOTS).map(|slot| *self.0.add(slot)).take_while(|method| *method != 0));
        }
        for (slot, method) in replaced {
            *words.get_mut(NOTE + slot)? = *method as usize;
        }
        Some(Self(words.leak()[NOTE..].as_ptr()))
    }

    /// # Safety
    /// This is a copy.
    #[inline]
    pub unsafe fn original(self) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { *self.0.sub(ORIGINAL) } as *const usize)
    }

    /// # Safety
    /// This is a copy, made with a note of this type.
    #[inline]
    pub unsafe fn note<Note>(self) -> &'static Note {
        // SAFETY: as the caller promises.
        unsafe { &*(*self.0.sub(NOTE) as *const Note) }
    }

    /// # Safety
    /// The table has this slot, and `Method` is the type of the function in it.
    #[inline]
    pub unsafe fn method<Method: Copy>(self, slot: usize) -> Method {
        // SAFETY: as the caller promises.
        unsafe { *self.0.add(slot).cast::<Method>() }
    }
}

thread_local! {
    /// How many calls a decoy has had, and the sum of their stubs' bits.
    static CALLS: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// It gives back its second argument, which is where Microsoft's compiler expects a struct to be.
extern "C" fn stub<const BIT: usize>(_object: Address, second: usize) -> usize {
    CALLS.set((CALLS.get().0 + 1, CALLS.get().1 + BIT));
    second
}

/// The slot of the one virtual method that `call` calls on the decoy, a bit at a time.
///
/// # Safety
/// Nothing else uses the decoy, and `call` is sound if its virtual methods do nothing.
pub unsafe fn find_slot(decoy: Address, mut call: impl FnMut()) -> Option<usize> {
    // SAFETY: as the caller promises. The stubs' table is taken away before it is freed.
    let mut find_bit = |bit: usize| unsafe {
        let stubs = [stub::<0> as *const (), stub::<1> as *const ()];
        let table: Vec<usize> = (0..MAX_SLOTS).map(|slot| stubs[slot >> bit & 1] as usize).collect();
        let own = decoy.replace(table.as_ptr());
        CALLS.set((0, 0));
        call();
        decoy.write(own);
        let (calls, value) = CALLS.get();
        (calls == 1).then_some(value << bit)
    };
    (0..SLOT_BITS).map(|bit| super::IS_ALLOWED.then(|| find_bit(bit)).flatten()).sum()
}

/// The same with a decoy of zeroes, for a method that is virtual in every build of the engine.
///
/// # Safety
/// `call` only calls that method.
pub unsafe fn find_slot_on_blank(mut call: impl FnMut(Address)) -> Option<usize> {
    let mut blank = [std::ptr::null::<usize>(); 256];
    let decoy = blank.as_mut_ptr();
    // SAFETY: as the caller promises.
    unsafe { find_slot(decoy, || call(decoy)) }
}
