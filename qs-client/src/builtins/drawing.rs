//! Text and pictures on the screen. Every character is as wide as the size that it is given.

use bstr::{BString, ByteSlice};
use glam::{Vec2, Vec3};
use qs_server::{Builtins, World};
use quakec_vm::library::{escaped_character, skip_style};
use quakec_vm::{Error, Rest, Result, Str};

use super::check_numbers;
use crate::host::{Host, MAX_NAME, MAX_NAMES, Vm, host};
use crate::screen::{Picture, Screen, Text, cut, note};

const USUAL_SIZE: Vec3 = Vec3::new(8.0, 8.0, 0.0);

pub(super) fn register(table: &mut Builtins) {
    table.add(321, "drawrawstring", |vm: &mut Vm, world: &mut World, at, text, size, _: Rest| {
        draw_text(vm, world, at, text, size);
        1.0_f32
    });
    // DarkPlaces gives the colour that the text ends in.
    table.add(326, "drawstring", |vm: &mut Vm, world: &mut World, at, text, size, _: Rest| {
        draw_text(vm, world, at, text, size);
        Vec3::ONE
    });
    table.add(
        0,
        "drawtextfield",
        |vm: &mut Vm, world: &mut World, at, size: Vec3, _: f32, text| {
            draw_text(vm, world, at, text, None);
            let columns = (size.x / USUAL_SIZE.x).floor().max(1.0);
            let rows = |line| (characters(line, true) as f32 / columns).ceil().max(1.0);
            vm.text(text).lines().map(rows).sum::<f32>()
        },
    );
    table.add(320, "drawcharacter", drawcharacter);
    table.add(
        327,
        "stringwidth",
        |vm: &mut Vm, _: &mut World, text, codes: f32, size: Option<Vec3>| {
            vm.spend_bytes(vm.text(text).len());
            characters(vm.text(text), codes != 0.0) as f32 * size.map_or(USUAL_SIZE.x, |it| it.x)
        },
    );
    table.add(338, "cprint", |vm: &mut Vm, world: &mut World, text: Rest| {
        text.text(vm).map(|text| host(world).centerprint(&text))
    });
    table.add(357, "loadfont", |vm: &mut Vm, world: &mut World, name: Str, faces: Str, _: Rest| {
        let name = if vm.text(name).is_empty() { faces } else { name };
        host(world).level.fonts.add(vm.text(name), "fonts").map(|it| it as f32)
    });
    table.add(356, "findfont", |vm: &mut Vm, world: &mut World, name: Str| {
        host(world).level.fonts.find(vm.text(name)).map(|it| it as f32)
    });

    table.add(322, "drawpic", |vm: &mut Vm, world: &mut World, at, name, size, _: Rest| {
        draw_picture(vm, world, name, [at, size])
    });
    table.add(328, "drawsubpic", |vm: &mut Vm, world: &mut World, at, size, name, _: Rest| {
        draw_picture(vm, world, name, [at, size])
    });
    table.add(329, "drawrotpic_dp", |vm: &mut Vm, world: &mut World, at, name, size, _: Rest| {
        draw_picture(vm, world, name, [at, size])
    });
    for name in ["drawrotpic", "drawrotsubpic"] {
        table.add(
            0,
            name,
            |vm: &mut Vm, world: &mut World, pivot: Vec3, low: Vec3, high: Vec3, name, _: Rest| {
                draw_picture(vm, world, name, [pivot + low, high - low])
            },
        );
    }
    table.add(323, "drawfill", |vm: &mut Vm, _: &mut World, at: Vec3, size: Vec3, _: Rest| {
        check_numbers(vm, "drawfill", &[flat(at), flat(size)]);
        1.0_f32
    });
    table.add(315, "drawline", |vm: &mut Vm, _: &mut World, _width: f32, from, to, _: Rest| {
        check_numbers(vm, "drawline", &[flat(from), flat(to)]);
    });
    table.add(324, "drawsetcliparea", |vm: &mut Vm, _: &mut World, x, y, width, height| {
        check_numbers(
            vm,
            "drawsetcliparea",
            &[Vec3::new(x, y, 0.0), Vec3::new(width, height, 0.0)],
        );
    });
    table.add(325, "drawresetcliparea", || ());

    table.add(317, "precache_pic", |vm: &mut Vm, world: &mut World, name: Str, _flags: Rest| {
        picture_size(vm, world, name).map(|size| if size == Vec2::ZERO { Str::NULL } else { name })
    });
    table.add(318, "drawgetimagesize", |vm: &mut Vm, world: &mut World, name: Str| {
        picture_size(vm, world, name).map(|size| size.extend(0.0))
    });
    table.add(316, "iscachedpic", |vm: &mut Vm, world: &mut World, name: Str| {
        host(world).level.pictures.get(vm.text(name)).is_some_and(|size| *size != Vec2::ZERO)
    });
    table.add(319, "freepic", |vm: &mut Vm, world: &mut World, name: Str| {
        host(world).level.pictures.swap_remove(vm.text(name));
    });
    table.add(
        0,
        "r_uploadimage",
        |vm: &mut Vm, world: &mut World, name, width: i32, height: i32, _: Rest| {
            keep_picture(host(world), vm.text(name), Vec2::new(width as f32, height as f32))
        },
    );

    // Further consoles are windows that nothing here shows.
    table.add(391, "con_getset", |_: Rest| Str::NULL).add(392, "con_printf", |_: Rest| ());
    table.add(393, "con_draw", |_: Rest| ()).add(394, "con_input", |_: Rest| false);
}

fn flat(vector: Vec3) -> Vec3 {
    vector.with_z(0.0)
}

fn characters(mut text: &[u8], has_codes: bool) -> usize {
    let mut count = 0;
    while !text.is_empty() {
        text = match skip_style(text).filter(|_| has_codes) {
            Some(rest) => rest,
            None => {
                count += 1;
                let escaped = escaped_character(text).filter(|_| has_codes);
                escaped.map_or(&text[bstr::decode_utf8(text).1..], |(_, rest)| rest)
            }
        };
    }
    count
}

fn draw_text(vm: &mut Vm, world: &mut World, at: Vec3, text: Str, size: Option<Vec3>) {
    check_numbers(vm, "drawing text", &[flat(at), flat(size.unwrap_or(USUAL_SIZE))]);
    let (host, text) = (host(world), cut(vm.text(text)));
    vm.spend_bytes(text.len());
    host.level.pen = None;
    if !text.is_empty() {
        note(&mut host.drawing.texts, || Text { raw: text.into(), position: at.truncate() });
    }
}

fn drawcharacter(
    vm: &mut Vm,
    world: &mut World,
    at: Vec3,
    code: f32,
    size: Option<Vec3>,
    _: Rest,
) -> f32 {
    let (host, size) = (host(world), size.unwrap_or(USUAL_SIZE));
    check_numbers(vm, "drawcharacter", &[flat(at), flat(size)]);
    let character: BString = match u8::try_from(code as u32) {
        Ok(byte) => [byte].into(),
        Err(_) => char::from_u32(code as u32).unwrap_or('?').to_string().into(),
    };
    let (at, pen) = (at.truncate(), host.level.pen);
    let goes_on = pen.is_some_and(|pen| pen.y == at.y && (at.x - pen.x).abs() <= size.x / 2.0);
    match host.drawing.texts.last_mut().filter(|it| goes_on && it.raw.len() < Screen::MAX) {
        Some(text) => text.raw.extend_from_slice(&character),
        None => note(&mut host.drawing.texts, || Text { raw: character, position: at }),
    }
    host.level.pen = Some(at + Vec2::X * size.x);
    1.0
}

fn draw_picture(vm: &mut Vm, world: &mut World, name: Str, [at, size]: [Vec3; 2]) -> f32 {
    check_numbers(vm, "drawing a picture", &[flat(at), flat(size)]);
    let (name, position, size) = (cut(vm.text(name)), at.truncate(), size.truncate());
    vm.spend_bytes(name.len());
    note(&mut host(world).drawing.pictures, || Picture { name: name.into(), position, size });
    1.0
}

fn keep_picture(host: &mut Host, name: &[u8], size: Vec2) -> Result<()> {
    if name.len() > MAX_NAME {
        return Err(Error::limit("bytes in a name", MAX_NAME));
    } else if host.level.pictures.len() == MAX_NAMES {
        return Err(Error::limit("pictures", MAX_NAMES));
    }
    host.level.pictures.insert(name.into(), size);
    Ok(())
}

/// Zero if there is no such picture, as on a real client.
fn picture_size(vm: &mut Vm, world: &mut World, name: Str) -> Result<Vec2> {
    const FILE_LOOKUPS: usize = 4096;
    const SHADER: Vec2 = Vec2::splat(64.0);
    let (name, level) = (vm.text(name), &host(world).level);
    if let Some(&size) = level.pictures.get(name) {
        return Ok(size);
    } else if level.shaders.find(name).is_some() {
        return Ok(SHADER);
    }
    let file = world.files().find_picture(name);
    let bytes = file.as_ref().and_then(|it| world.files().read(it).ok()).unwrap_or_default();
    vm.spend(FILE_LOOKUPS + bytes.len() / 64);
    let size = match (file, bytes.first_chunk::<8>()) {
        (Some(file), Some(&[a, b, c, d, e, f, g, h])) if file.ends_with(b".lmp") => Vec2::new(
            u32::from_le_bytes([a, b, c, d]) as f32,
            u32::from_le_bytes([e, f, g, h]) as f32,
        ),
        (Some(_), _) => imagesize::blob_size(&bytes)
            .map_or(SHADER, |it| Vec2::new(it.width as f32, it.height as f32)),
        (None, _) => Vec2::ZERO,
    };
    keep_picture(host(world), name, size).map(|()| size)
}
