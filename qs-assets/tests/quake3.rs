//! A Quake 3 map, written by the tests.

use glam::{Vec3, vec2, vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_assets::{Faces, Map, MapFormat};
use qs_collision::{Bounds, Contents, Placement, Sweep};
use qs_visibility::{ClusterId, TouchedLeaves};

const TEXTURES: usize = 1;
const PLANES: usize = 2;
const NODES: usize = 3;
const LEAVES: usize = 4;
const LEAF_FACES: usize = 5;
const LEAF_BRUSHES: usize = 6;
const MODELS: usize = 7;
const BRUSHES: usize = 8;
const SIDES: usize = 9;
const VERTICES: usize = 10;
const INDICES: usize = 11;
const FACES: usize = 13;
const VISIBILITY: usize = 16;

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn file(version: &[u8], lumps: &[Vec<u8>]) -> Vec<u8> {
    let (mut header, mut body) = (version.to_vec(), Vec::new());
    for lump in lumps {
        header.extend(ints(&[(8 + 8 * lumps.len() + body.len()) as i32, lump.len() as i32]));
        body.extend(lump);
    }
    [header, body].concat()
}

#[derive(Default)]
struct Bsp([Vec<u8>; 17]);

impl Bsp {
    /// A stone floor at 0, with slime to its west and a slick arch to its east. Neither half sees
    /// the other. Model 1 is a block of stone above them.
    fn yard() -> Self {
        let mut bsp = Self::default();
        bsp.0[0] = b"{ classname worldspawn }\0".to_vec();
        for (name, flags, contents) in [("stone", 0, 1), ("slime", 0, 16), ("ice", 2, 1)] {
            bsp.0[TEXTURES].extend(name.bytes().chain([0; 64]).take(64));
            bsp.0[TEXTURES].extend(ints(&[flags, contents]));
        }
        bsp.add_block(0, vec3(-256.0, -256.0, -16.0), vec3(256.0, 256.0, 0.0));
        bsp.add_block(1, vec3(-256.0, -256.0, 0.0), vec3(-128.0, 256.0, 32.0));
        bsp.add_block(0, vec3(-8.0, -8.0, 200.0), vec3(8.0, 8.0, 216.0));
        bsp.0[PLANES].extend(floats(&[1.0, 0.0, 0.0, 0.0]));
        let node = |plane, front, back| ints(&[plane, front, back, 0, 0, 0, 0, 0, 0]);
        bsp.0[NODES] = [node(5, 1, !0), node(18, !1, !2)].concat();
        let leaf =
            |cluster, lists: [i32; 4]| [ints(&[cluster]), vec![0; 28], ints(&lists)].concat();
        bsp.0[LEAVES] =
            [leaf(-1, [0, 0, 0, 1]), leaf(0, [0, 2, 0, 0]), leaf(1, [0, 1, 1, 1])].concat();
        // As compilers do, give model 1 a leaf that is no part of the tree.
        bsp.0[LEAVES].extend(leaf(0, [0, 0, 2, 1]));
        bsp.0[LEAF_FACES] = ints(&[0, 1]);
        bsp.0[LEAF_BRUSHES] = ints(&[0, 1, 2]);
        bsp.0[VISIBILITY] = [ints(&[2, 1]), vec![0b01, 0b10]].concat();
        let model = |lists: [i32; 4]| [floats(&[-8.0, -8.0, 200.0, 8.0, 8.0, 216.0]), ints(&lists)];
        bsp.0[MODELS] = [model([0, 2, 0, 2]), model([2, 0, 2, 1])].concat().concat();

        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let row = |y| [vec3(64.0, y, 0.0), vec3(128.0, y, 128.0), vec3(192.0, y, 0.0)];
        let floor = corners.map(|(x, y)| vec3(x, y, 0.0) * 256.0);
        for Vec3 { x, y, z } in floor.into_iter().chain([-64.0, 0.0, 64.0].map(row).concat()) {
            bsp.0[VERTICES].extend(floats(&[
                x,
                y,
                z,
                x / 64.0,
                -y / 64.0,
                0.5,
                0.25,
                0.0,
                0.0,
                1.0,
            ]));
            bsp.0[VERTICES].extend([255, 0, 51, 255]);
        }
        bsp.0[INDICES] = ints(&[0, 1, 2, 0, 2, 3]);
        for (head, grid) in [([0, -1, 1, 0, 4, 0, 6], [0, 0]), ([2, -1, 2, 4, 9, 0, 0], [3, 3])] {
            bsp.0[FACES]
                .extend([ints(&head), vec![0; 56], floats(&[0.0, 0.0, 1.0]), ints(&grid)].concat());
        }
        bsp
    }

    fn add_block(&mut self, texture: i32, mins: Vec3, maxs: Vec3) {
        let first = self.0[SIDES].len() as i32 / 8;
        self.0[BRUSHES].extend(ints(&[first, 6, texture]));
        for axis in Vec3::AXES {
            self.0[PLANES].extend(floats(&(-axis).extend(-mins.dot(axis)).to_array()));
            self.0[PLANES].extend(floats(&axis.extend(maxs.dot(axis)).to_array()));
        }
        self.0[SIDES].extend((first..first + 6).flat_map(|plane| ints(&[plane, texture])));
    }

    /// The same map with other numbers from one word of a lump on.
    fn with(mut self, lump: usize, word: usize, values: &[i32]) -> Self {
        self.0[lump][word * 4..][..values.len() * 4].copy_from_slice(&ints(values));
        self
    }

    fn bytes(&self) -> Vec<u8> {
        file(b"IBSP\x2e\0\0\0", &self.0)
    }

    /// The same map in Raven's layout, with nonsense for all that it adds.
    fn raven(&self, magic: &[u8]) -> Vec<u8> {
        let mut lumps = self.0.to_vec();
        for (lump, size, at, added) in
            [(SIDES, 8, 8, 4), (VERTICES, 44, 44, 12), (VERTICES, 56, 28, 24), (FACES, 104, 28, 44)]
        {
            let widen = |record: &[u8]| [&record[..at], &vec![0x77; added], &record[at..]].concat();
            lumps[lump] = lumps[lump].chunks(size).flat_map(widen).collect();
        }
        lumps.push(Vec::new());
        file(&[magic, &ints(&[1])].concat(), &lumps)
    }

    fn map(&self) -> Map {
        Map::parse("yard.bsp", &self.bytes()).unwrap()
    }
}

/// The height at which a falling line stops, and the texture and flags there.
fn landing(map: &Map, model: usize, x: f32, mask: Contents) -> (f32, String, u32) {
    let fall = Sweep::line(vec3(x, 1.0, 300.0), vec3(x, 1.0, -99.0)).with_mask(mask);
    let trace = map.models()[model].trace(&fall, &Placement::IDENTITY);
    let surface = trace.surface.unwrap();
    (trace.end.z.round(), map.texture_of(surface).unwrap().to_string(), surface.flags)
}

#[test]
fn brushes_patches_and_submodels_stop_what_their_contents_say() {
    let map = Bsp::yard().map();
    assert_eq!((map.format(), map.entity_text().len()), (MapFormat::Quake3, 24));
    assert_eq!(
        map.models()[1].bounds(),
        Bounds::new(vec3(-9.0, -9.0, 199.0), vec3(9.0, 9.0, 217.0))
    );
    assert_eq!(landing(&map, 0, 1.0, Contents::SOLID), (0.0, "stone".into(), 0));
    assert_eq!(landing(&map, 1, 1.0, Contents::SOLID), (216.0, "stone".into(), 0));
    assert_eq!(landing(&map, 0, 144.0, Contents::SOLID), (56.0, "ice".into(), 2));
    assert_eq!(landing(&map, 0, -200.0, Contents::SOLID), (0.0, "stone".into(), 0));
    assert_eq!(landing(&map, 0, -200.0, Contents::all()), (32.0, "slime".into(), 0));
}

#[test]
fn a_patch_that_is_not_solid_stops_nothing() {
    let map = Bsp::yard().with(TEXTURES, 2 * 18 + 16, &[0x4000]).map();
    assert_eq!(landing(&map, 0, 144.0, Contents::all()).1, "stone");
}

#[test]
fn a_point_on_the_floor_is_above_it() {
    let map = Bsp::yard().map();
    let points = [Vec3::X, vec3(1.0, 0.0, -1.0), vec3(-200.0, 0.0, 0.0)];
    let contents = points.map(|point| map.world().contents(point, &Placement::IDENTITY));
    assert_eq!(contents, [Contents::empty(), Contents::SOLID, Contents::SLIME]);
    let clusters = points.map(|point| map.visibility().cluster_of(map.visibility().leaf_at(point)));
    assert_eq!(clusters, [Some(ClusterId(0)), None, Some(ClusterId(1))]);
}

#[test]
fn clusters_see_what_their_rows_say_or_with_no_rows_everything_and_solid_sees_nothing() {
    let sight = |bsp: &Bsp| {
        let (mut map, mut east) = (bsp.map(), TouchedLeaves::default());
        map.visibility().link(Vec3::splat(8.0), Vec3::splat(9.0), &mut east);
        [Vec3::ONE, vec3(-1.0, 0.0, 1.0), -Vec3::Z].map(|eye| map.visibility_mut().sees(eye, &east))
    };
    let mut bsp = Bsp::yard();
    assert_eq!(sight(&bsp), [true, false, false]);
    bsp.0[VISIBILITY].clear();
    assert_eq!(sight(&bsp), [true, true, false]);
}

#[test]
fn faces_have_textures_corners_and_triangles() {
    let faces = Faces::parse("yard.bsp", &Bsp::yard().bytes()).unwrap();
    let [floor, arch] = [0, 1].map(|number| faces.get(0, number).unwrap());
    assert!(faces.get(0, 2).is_none() && faces.get(1, 0).is_none());
    assert_eq!([floor.texture(), arch.texture()], ["stone", "ice"]);
    assert_eq!((floor.plane().unwrap().normal, arch.plane()), (Vec3::Z, None));
    assert_eq!(floor.triangles(), [[0, 1, 2], [0, 2, 3]]);
    assert_eq!((arch.vertices().len(), arch.triangles().len()), (10, 8));
    let corner = floor.vertices()[2];
    assert_eq!((corner.texture, corner.lightmap), (vec2(4.0, -4.0), vec2(0.5, 0.25)));
    assert_eq!((corner.tangents, corner.colour), ([Vec3::X, Vec3::Y], vec3(1.0, 0.0, 0.2)));

    let points = [vec3(5.0, 9.0, 1.0), vec3(128.0, 0.0, 50.0), vec3(128.0, 0.0, 9000.0)];
    assert_eq!(points.map(|point| faces.nearest(0, point)), [Some(0), Some(1), Some(1)]);
    assert_eq!(faces.nearest(1, Vec3::ZERO), None);
    assert_eq!(floor.clip_point(vec3(300.0, 9.0, 40.0)), Some(vec3(256.0, 9.0, 0.0)));
}

#[test]
fn raven_and_qfusion_maps_give_what_quake_3s_does() {
    let answers = |bytes: &[u8]| {
        let (map, faces) = (Map::parse("a", bytes).unwrap(), Faces::parse("a", bytes).unwrap());
        let landings = [(0, 1.0), (1, 1.0), (0, 144.0), (0, -200.0)]
            .map(|(model, x)| landing(&map, model, x, Contents::all()));
        let faces = faces.of_model(0).map(|face| {
            let clipped = face.clip_point(vec3(300.0, 9.0, 40.0));
            (face.plane(), face.vertices().to_vec(), face.triangles().to_vec(), clipped)
        });
        (landings, faces.collect::<Vec<_>>())
    };
    for format in [MapFormat::Rbsp, MapFormat::Fbsp] {
        let mut bytes = Bsp::yard().raven(format.to_string().as_bytes());
        assert_eq!(Map::parse("a", &bytes).unwrap().format(), format);
        assert_eq!(answers(&bytes), answers(&Bsp::yard().bytes()));
        assert!((0..bytes.len()).all(|length| Map::parse("a", &bytes[..length]).is_err()));
        bytes[4] = 46;
        let error = Map::parse("a", &bytes).unwrap_err();
        assert_eq!(error.to_string(), format!("a: unsupported map version {format} 46"));
    }
}

#[test]
fn an_error_names_the_file_the_lump_and_the_record() {
    let huge_grid = 3 | 9999 << 16;
    for (bsp, expected) in [
        (Bsp::yard().with(SIDES, 0, &[99]), "brushes lump: brush 0: plane 99 does not exist"),
        (
            Bsp::yard().with(BRUSHES, 4, &[-1]),
            "brushes lump: brush 1: -1 sides from 6 do not exist",
        ),
        (Bsp::yard().with(BRUSHES, 8, &[3]), "brushes lump: brush 2: texture 3 does not exist"),
        (Bsp::yard().with(PLANES, 3, &[-1]), "brushes lump: brush 0: a number is not finite"),
        (Bsp::yard().with(LEAF_BRUSHES, 1, &[7]), "leaves lump: leaf 2: brush 7 does not exist"),
        (Bsp::yard().with(MODELS, 19, &[2]), "models lump: model 1: 2 brushes from 2 do not exist"),
        (
            Bsp::yard().with(FACES, 50, &[5]),
            "faces lump: face 1: 9 points in 5 columns and 3 rows make no patch",
        ),
        (
            Bsp::yard().with(FACES, 28, &[256]).with(FACES, 50, &[huge_grid; 2]),
            "faces lump: face 1: more than 16777216 sides",
        ),
        (
            Bsp::yard().with(LEAVES, 11, &[(1 << 24) + 1]),
            "leaves lump: leaf 0: brushes and faces listed: more than the limit of 16777216",
        ),
    ] {
        let error = Map::parse("yard.bsp", &bsp.bytes()).unwrap_err();
        assert_eq!(error.to_string(), format!("yard.bsp: {expected}"));
    }
    let error = Map::parse("base1.bsp", b"IBSP\x26\0\0\0").unwrap_err();
    assert_eq!(error.to_string(), "base1.bsp: unsupported map version IBSP 38");
}

#[test]
fn all_the_models_of_a_map_share_one_limit_on_sides() {
    // Each is a patch of 256 by 256 points that makes no facet, since they coincide.
    let mut bsp = Bsp::yard().with(FACES, 28, &[256]).with(FACES, 50, &[3 | 255 << 16; 2]).with(
        MODELS,
        16,
        &[1, 1],
    );
    bsp.0[VERTICES].fill(0);
    assert_eq!(bsp.map().models().len(), 2);
    bsp.0[MODELS] = bsp.0[MODELS].repeat(8);
    insta::assert_snapshot!(Map::parse("a", &bsp.bytes()).unwrap_err(), @"a: faces lump: face 1: more than 16777216 sides");
}

#[test]
fn a_map_that_is_cut_anywhere_is_refused() {
    let bytes = Bsp::yard().bytes();
    assert!((0..bytes.len()).all(|length| Map::parse("yard.bsp", &bytes[..length]).is_err()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(46),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn changed_bytes_give_an_error_or_a_map_that_answers(
        is_raven: bool,
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..4u8, any::<u8>()]), 1..6),
    ) {
        let mut bytes = if is_raven { Bsp::yard().raven(b"FBSP") } else { Bsp::yard().bytes() };
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        match Map::parse("yard.bsp", &bytes) {
            Err(error) => prop_assert_eq!(error.file(), "yard.bsp"),
            Ok(mut map) => {
                map.visibility_mut().fat_pvs(Vec3::ONE);
                for model in map.models() {
                    model.contents(Vec3::ONE, &Placement::IDENTITY);
                    let sweep = Sweep::of_box(vec3(150.0, 0.0, 300.0), -Vec3::Z, Bounds::POINT.grown(99.0));
                    prop_assert!((0.0..=1.0).contains(&model.trace(&sweep, &Placement::IDENTITY).fraction));
                }
            }
        }
        if let Ok(faces) = Faces::parse("yard.bsp", &bytes) && let Some(number) = faces.nearest(0, Vec3::ONE) {
            prop_assert!(faces.get(0, number).unwrap().clip_point(Vec3::ONE).is_some());
        }
    }
}
