//! What the player sees.

use super::naming::{self, MOST_LABELS};
use super::viewports::{Outlet, appearances, around_2d, outlets, overlap};
use crate::engine::geometry::vec2;
use crate::index::Index;
use crate::runtime::Game;
use crate::tools::Session;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8x3, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use glam::{UVec2, Vec2};
use godot::classes::image::Format;
use godot::classes::{CanvasItem, Node3D, RenderingServer, Viewport, match_class};
use godot::obj::Singleton;
use stage_model::frame::Frame;
use stage_model::node::{Family, NodeId, ROOT, Role, Space};
use stage_model::state::flag;
use stage_model::{Doing, Failure, Result, fail, fields, show};
use stage_probe_core::patience::patiently;
use stage_wire::message::Answer;
use stage_wire::shot::{Screen, Shot, Tag};
use stage_wire::tools::screenshot::ScreenshotQuery;

/// A smaller picture is enlarged by a whole factor, up to this; with labels, which need room, up to three times it.
const LEGIBLE_SIDE: u32 = 256;
/// Viewport pixels around a node that has no size.
const AROUND_A_POINT: f32 = 64.0;

struct Grab {
    pixels: Vec<u8>,
    size: UVec2,
    /// The viewport, and the part of it that the pixels show.
    top: NodeId,
    shows: [Vec2; 2],
    focal: Option<NodeId>,
    frame: Frame,
    outlets: Vec<Outlet>,
    /// An action may have changed what controls and sprites draw, which they work out only during a frame.
    awaits_frame: bool,
}

pub fn screen(session: &mut Session, query: ScreenshotQuery) -> Result<Answer> {
    let (node, labelled) = (query.node.clone(), query.wants_labels());
    let grab = session.on_main(move |game| grab(game, node.as_deref(), labelled))?;
    session.while_busy(|_| {
        let legible = query.longest_side().min(if labelled { 3 * LEGIBLE_SIDE } else { LEGIBLE_SIDE });
        let size = match grab.size.max_element() {
            side if side <= query.longest_side() => grab.size * (legible / side).max(1),
            side => ((grab.size * query.longest_side() + side / 2) / side).max(UVec2::ONE),
        };
        let [low, high] = grab.shows;
        let mut head = fields! { "rect": show::vector(&[low.x, low.y, high.x - low.x, high.y - low.y], 1) };
        head.extend((grab.top != ROOT).then(|| ("viewport".into(), grab.frame.key(grab.top).into())));
        if grab.awaits_frame {
            head.insert(
                "note".into(),
                "Text, textures or layout set since the last tick show after play frames: 1.".into(),
            );
        }
        let tags = if labelled { grab.tags(size.as_vec2())? } else { Vec::new() };
        let pixels = match grab.pixels.len() / grab.size.element_product() as usize {
            _ if size == grab.size => grab.pixels,
            3 => grab.resized::<U8x3>(size)?,
            _ => grab.resized::<U8x4>(size)?,
        };
        super::answer(head, Shot::Screen(Screen { size: size.into(), pixels, tags }))
    })
}

fn grab(game: &mut Game, node: Option<&str>, labelled: bool) -> Result<Grab> {
    if game.display.headless {
        fail!("The game is headless, so it has no screen. Use view: \"map\", which needs no display.");
    }
    let awaits_frame = game.display.acted_since_frame;
    if awaits_frame {
        settle_transforms(&game.index);
        game.index.outdate();
        game.sync();
    }
    let focal = node.map(|node| game.index.frame().resolve(node)).transpose()?;
    let (mut frame, mut views) = (game.index.frame().clone(), Vec::new());
    let (mut top, mut crop) = (ROOT, None);
    if labelled || focal.is_some() {
        let parts = focal.map_or(Vec::new(), |focal| naming::parts(&frame, focal));
        frame = game.index.capture(&parts);
        views = outlets(&game.index, &frame);
        if let Some(focal) = focal {
            (top, crop) = find(&frame, &views, focal, &parts).map(|(top, crop)| (top, Some(crop)))?;
        }
    }
    game.display.draw_now();
    let viewport = game.index.node(top).clone().cast::<Viewport>();
    let image = patiently(|| viewport.get_texture()?.get_image()).filter(|image| !image.is_empty());
    let mut image = image.ok_or_else(|| Failure::new("The viewport has no picture. Use view: \"map\"."))?;
    if !matches!(image.get_format(), Format::RGB8 | Format::RGBA8) {
        image.convert(Format::RGB8);
        // The Compatibility renderer only has more precision then, and stays in sRGB.
        if viewport.is_using_hdr_2d() && RenderingServer::singleton().get_rendering_device().is_some() {
            image.linear_to_srgb();
        }
    }
    // In every stretch mode the texture holds exactly the visible rectangle, without the black bars.
    let whole = Vec2::new(image.get_width() as f32, image.get_height() as f32);
    let density = whole / vec2(viewport.get_visible_rect().size).max(Vec2::ONE);
    let [low, high] = crop.map_or([Vec2::ZERO, whole], |crop: [Vec2; 2]| crop.map(|corner| corner * density));
    let low = low.floor().clamp(Vec2::ZERO, whole - 1.0);
    let high = high.ceil().clamp(low + 1.0, whole);
    let (data, channels) = (image.get_data(), if image.get_format() == Format::RGB8 { 3 } else { 4 });
    let rows = data.as_slice().chunks_exact(whole.x as usize * channels).take(high.y as usize).skip(low.y as usize);
    let rows: Vec<&[u8]> = rows.map(|row| &row[low.x as usize * channels..high.x as usize * channels]).collect();
    let (size, shows) = ((high - low).as_uvec2(), [low / density, high / density]);
    Ok(Grab { pixels: rows.concat(), size, top, shows, focal, frame, outlets: views, awaits_frame })
}

/// The engine tells the renderer of a move only during a frame, and a frozen game has none.
fn settle_transforms(index: &Index) {
    let drawn = index.frame().of_kind(|kind| kind.is_a("VisualInstance3D") || kind.family == Family::Camera);
    for node in drawn.map(|id| index.node(id)).filter(|node| node.is_instance_valid()) {
        match_class! { node.clone(),
            mut spatial @ Node3D => spatial.force_update_transform(),
            mut item @ CanvasItem => item.force_update_transform(),
        }
    }
}

/// The viewport that shows the node, and the part of it to keep.
fn find(frame: &Frame, outlets: &[Outlet], focal: NodeId, parts: &[NodeId]) -> Result<(NodeId, [Vec2; 2])> {
    let is_viewport = frame.kind(focal).is_a("Viewport");
    if let Some(own) = outlets.iter().find(|outlet| is_viewport && outlet.view.surface == focal && outlet.shown) {
        return Ok((own.top, [Vec2::ZERO, own.view.size].map(|corner| own.viewport_to_top.transform_point2(corner))));
    }
    let sized: Vec<NodeId> = parts.iter().copied().filter(|&part| naming::has_size(frame, part)).collect();
    let (members, margin) = if sized.is_empty() { (&[focal][..], AROUND_A_POINT) } else { (&sized[..], 8.0) };
    let seen: Vec<_> = members.iter().filter_map(|&id| appearances(frame, outlets, id).into_iter().next()).collect();
    let Some(top) = seen.iter().map(|(top, _)| *top).min() else {
        let why = match frame.place(members[0]) {
            None => "has no place on the screen",
            Some(place) if !place.physical.has(flag::VISIBLE) => "is hidden",
            Some(_) => "is not on the screen",
        };
        fail!("{} {why}. Use view: \"map\" to see where it is, or leave out `node`.", frame.key(focal));
    };
    let corners = seen.iter().filter(|(own, _)| *own == top).flat_map(|(_, corners)| *corners);
    let [low, high] = around_2d(corners).unwrap_or_default();
    let margin = ((high - low).min_element() * 0.15).max(margin);
    Ok((top, [low - margin, high + margin]))
}

impl Grab {
    fn resized<P: PixelTrait>(&self, size: UVec2) -> Result<Vec<u8>> {
        let mut pixels = vec![0; size.element_product() as usize * P::size()];
        let source =
            TypedImageRef::<P>::from_buffer(self.size.x, self.size.y, &self.pixels).doing("read the pixels")?;
        let mut target = TypedImage::<P>::from_buffer(size.x, size.y, &mut pixels).doing("scale the picture")?;
        let method =
            if size.x > self.size.x { ResizeAlg::Nearest } else { ResizeAlg::Convolution(FilterType::Hamming) };
        let options = ResizeOptions::new().resize_alg(method).use_alpha(false);
        Resizer::new().resize_typed(&source, &mut target, &options).doing("scale the picture")?;
        Ok(pixels)
    }

    fn tags(&self, size: Vec2) -> Result<Vec<Tag>> {
        let (frame, [origin, end]) = (&self.frame, self.shows);
        let plays = |id: NodeId| frame.kind(id).family.has_velocity() || frame.kind(id).family == Family::Widget;
        let in_picture = |id: NodeId| {
            let here = appearances(frame, &self.outlets, id).into_iter().filter(|(top, _)| *top == self.top);
            let here = here.filter_map(|(_, corners)| overlap(corners, self.shows));
            let here = here.map(|corners| corners.map(|corner| (corner - origin) / (end - origin) * size));
            // A frame around a floor, a wall or a backdrop points at nothing.
            here.filter(move |[low, high]| {
                Some(id) == self.focal || plays(id) || (high - low).element_product() < size.element_product() / 16.0
            })
        };
        let can_be_seen = |id: NodeId| {
            let kind = frame.kind(id);
            let is_layout = kind.space == Space::Ui && kind.family == Family::Other;
            !is_layout && !matches!(kind.family, Family::Light | Family::Map) && naming::has_size(frame, id)
        };
        let wanted = frame.nodes.iter().filter(|&(id, node)| {
            Some(id) == self.focal || (node.role == Role::Tracked && can_be_seen(id) && naming::stands_alone(frame, id))
        });
        let present = wanted.map(|(id, _)| id).filter(|&id| in_picture(id).next().is_some());
        let mut ids = naming::by_importance(frame, present, self.focal)?;
        if ids.iter().any(|&id| plays(id) && frame.kind(id).space != Space::Ui) {
            ids.retain(|&id| Some(id) == self.focal || !naming::is_scenery(frame, id));
        }
        ids.truncate(MOST_LABELS);
        let tags = naming::names(frame, &ids).into_iter().zip(&ids).flat_map(|(name, &id)| {
            in_picture(id).map(move |corners| Tag { name: name.clone(), ink: naming::ink(frame, id), corners })
        });
        Ok(tags.collect())
    }
}
