//! Maps of each format, written by the tests.

use glam::{Vec3, vec2, vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_assets::{Faces, Files, Map, MapFormat, MapLoader, ModelFile};
use qs_collision::{Bounds, Contents, Placement, Sweep};
use qs_visibility::LeafId;

const FORMATS: [MapFormat; 5] =
    [MapFormat::Bsp29, MapFormat::Bsp2, MapFormat::Bsp2Rmq, MapFormat::Bsp30, MapFormat::Quake64];
const ENTITIES: usize = 0;
const PLANES: usize = 1;
const TEXTURES: usize = 2;
const VERTICES: usize = 3;
const VISIBILITY: usize = 4;
const NODES: usize = 5;
const TEXINFO: usize = 6;
const FACES: usize = 7;
const CLIP_NODES: usize = 9;
const LEAVES: usize = 10;
const EDGES: usize = 12;
const SURFEDGES: usize = 13;
const MODELS: usize = 14;

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn padded(mut record: Vec<u8>, size: usize) -> Vec<u8> {
    record.resize(size, 0);
    record
}

struct Bsp {
    magic: [u8; 4],
    lumps: [Vec<u8>; 15],
}

impl Bsp {
    /// Air above 64, then water, then rock below 0. The floors of hulls 1 to 3 are at 100, 200 and
    /// 300. Model 1 has no hull 2. Each leaf sees only itself. The one face is on the rock.
    fn pool(format: MapFormat) -> Self {
        let (magic, child, node, leaf) = match format {
            MapFormat::Bsp29 => ([29, 0, 0, 0], 2, 24, 28),
            MapFormat::Bsp30 => ([30, 0, 0, 0], 2, 24, 28),
            MapFormat::Quake64 => (*b" 46Q", 2, 24, 28),
            MapFormat::Bsp2Rmq => (*b"2PSB", 4, 32, 32),
            _ => (*b"BSP2", 4, 44, 44),
        };
        let cut = |[plane, front, back]: [i32; 3]| {
            [&ints(&[plane]), &ints(&[front])[..child], &ints(&[back])[..child]].concat()
        };
        let level = |z| [floats(&[0.0, 0.0, 1.0, z]), ints(&[2])].concat();
        let bounds = floats(&[-7.0, -15.0, 1.0, 7.0, 15.0, 63.0, 0.0, 0.0, 0.0]);
        let model = |roots: [i32; 4]| [bounds.clone(), ints(&roots), ints(&[2, 0, 1])].concat();

        let mut lumps: [Vec<u8>; 15] = Default::default();
        lumps[ENTITIES] = b"{ classname worldspawn }\n\0".to_vec();
        lumps[PLANES] = [64.0, 0.0, 100.0, 200.0, 300.0].map(level).concat();
        lumps[VISIBILITY] = vec![0b01, 0b10];
        lumps[NODES] = [[0, !1, 1], [1, !2, !0]].map(|n| padded(cut(n), node)).concat();
        lumps[CLIP_NODES] = [2, 3, 4].map(|plane| cut([plane, -1, -2])).concat();
        lumps[LEAVES] = [[-2, -1], [-1, 0], [-3, 1]].map(|l| padded(ints(&l), leaf)).concat();
        lumps[MODELS] = [[0, 0, 1, 2], [1, 0, 3, 2]].map(model).concat();

        let narrow = |values: &[i32]| -> Vec<u8> {
            values.iter().flat_map(|&value| ints(&[value])[..child].to_vec()).collect()
        };
        let size = if format == MapFormat::Quake64 { [16, 4, 2] } else { [64, 16, 40] };
        lumps[TEXTURES] = [ints(&[2, -1, 12]), padded(b"rock".to_vec(), 16), ints(&size)].concat();
        lumps[VERTICES] = floats(&[0., 0., 0., 0., 32., 0., 32., 32., 0., 32., 0., 0.]);
        lumps[TEXINFO] = [floats(&[1., 0., 0., 16., 0., -1., 0., 0.]), ints(&[1, 0])].concat();
        lumps[FACES] = [narrow(&[1, 0]), ints(&[0]), narrow(&[4, 0]), ints(&[0, 0])].concat();
        lumps[EDGES] = narrow(&[0, 0, 0, 1, 1, 2, 2, 3, 0, 3]);
        lumps[SURFEDGES] = ints(&[1, 2, 3, -4]);
        Self { magic, lumps }
    }

    fn quake() -> Self {
        Self::pool(MapFormat::Bsp29)
    }

    fn with(mut self, lump: usize, at: usize, bytes: &[u8]) -> Self {
        self.lumps[lump][at..at + bytes.len()].copy_from_slice(bytes);
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let (mut header, mut body) = (self.magic.to_vec(), Vec::new());
        for lump in &self.lumps {
            header.extend(ints(&[124 + body.len() as i32, lump.len() as i32]));
            body.extend(lump);
        }
        [header, body].concat()
    }

    fn map(&self) -> Map {
        Map::parse("pool.bsp", &self.bytes()).unwrap()
    }
}

/// Where the feet of a falling box stop.
fn landing(map: &Map, model: usize, radius: f32, height: f32) -> f32 {
    let size = Bounds::new(vec3(-radius, -radius, 0.0), vec3(radius, radius, height));
    let fall = Sweep::of_box(Vec3::Z * 512.0, Vec3::Z * -512.0, size);
    map.models()[model].trace(&fall, &Placement::IDENTITY).end.z.floor()
}

#[test]
fn every_format_gives_entities_bounds_contents_and_visibility() {
    for format in FORMATS {
        let with_trailer = [Bsp::pool(format).bytes(), b"BSPX\0\0\0\0".to_vec()].concat();
        let mut map = Map::parse("pool.bsp", &with_trailer).unwrap();
        assert_eq!((map.format(), map.models().len()), (format, 2));
        assert_eq!(map.entity_text(), "{ classname worldspawn }\n");
        assert_eq!(
            map.world().bounds(),
            Bounds::new(vec3(-8.0, -16.0, 0.0), vec3(8.0, 16.0, 64.0))
        );

        let points = [100.0, 10.0, -10.0].map(|z| Vec3::Z * z);
        let contents = points.map(|point| map.world().contents(point, &Placement::IDENTITY));
        assert_eq!(contents, [Contents::empty(), Contents::WATER, Contents::SOLID]);
        assert_eq!(points.map(|point| map.visibility().leaf_at(point)), [1, 2, 0].map(LeafId));

        let mut bird = qs_visibility::TouchedLeaves::default();
        map.visibility().link(points[0], points[0] + 1.0, &mut bird);
        let sees =
            [points[0], points[1]].map(|eye| map.visibility_mut().fat_pvs(eye).reaches(&bird));
        assert_eq!(sees, [true, false]);
    }
}

#[test]
fn each_game_has_its_own_hulls() {
    for format in FORMATS {
        let map = Bsp::pool(format).map();
        let boxes = [(0.0, 0.0), (16.0, 56.0), (32.0, 88.0), (16.0, 36.0)];
        let expected = match format {
            MapFormat::Bsp30 => [0.0, 100.0 - 36.0, 200.0 - 32.0, 300.0 - 18.0],
            _ => [0.0, 100.0 - 24.0, 200.0 - 24.0, 100.0 - 24.0],
        };
        assert_eq!(boxes.map(|(radius, height)| landing(&map, 0, radius, height)), expected);
    }
}

#[test]
fn a_hull_whose_root_is_past_the_end_is_absent() {
    let map = Bsp::quake().map();
    assert_eq!(map.models()[1].hull_size(2), None);
    assert_eq!(landing(&map, 1, 32.0, 88.0), 100.0 - 24.0);
}

#[test]
fn sixteen_bits_can_name_a_node_past_32767() {
    let mut bsp = Bsp::quake();
    bsp.lumps[CLIP_NODES] = bsp.lumps[CLIP_NODES].repeat(13_335);
    let map = bsp.with(CLIP_NODES, 4, &40_000_u16.to_le_bytes()).map();
    assert_eq!(landing(&map, 0, 16.0, 56.0), 200.0 - 24.0);
}

#[test]
fn a_planes_kind_overrules_its_normal() {
    let map = Bsp::quake().with(PLANES, 20, &floats(&[1.0, 0.0, 0.0])).map();
    assert_eq!(landing(&map, 0, 0.0, 0.0), 0.0);
}

#[test]
fn blue_shifts_swapped_lumps_are_put_back() {
    let mut bsp = Bsp::pool(MapFormat::Bsp30);
    bsp.lumps.swap(ENTITIES, PLANES);
    assert_eq!(bsp.map().entity_text(), "{ classname worldspawn }\n");
}

#[test]
fn a_map_is_also_a_model() {
    let model = ModelFile::parse("crate.mdl", &Bsp::quake().bytes()).unwrap();
    assert_eq!(model.bounds(), Bsp::quake().map().world().bounds());
}

#[test]
fn a_damaged_map_names_the_file_and_the_lump() {
    let whole = Bsp::quake().bytes();
    let with = |lump, at, bytes: &[u8]| Bsp::quake().with(lump, at, bytes).bytes();
    let cut = |lump: usize, length| {
        let mut bsp = Bsp::quake();
        bsp.lumps[lump].truncate(length);
        bsp.bytes()
    };
    for (bytes, error) in [
        (vec![], "too short to be a map"),
        (ints(&[31]), "unsupported map version 31"),
        (b"VBSP".to_vec(), "unsupported map format `VBSP`"),
        (whole[..100].to_vec(), "header: cut short"),
        (whole[..whole.len() - 1].to_vec(), "models lump: runs past the end of the file"),
        (cut(PLANES, 21), "planes lump: 21 bytes is not a whole number of 20-byte records"),
        (cut(MODELS, 0), "models lump: there is no world"),
        (cut(LEAVES, 56), "nodes lump: node 1: leaf 2 does not exist"),
        (
            cut(VISIBILITY, 1),
            "visibility lump: the visibility data ends before the row of leaf 2 does",
        ),
        (with(NODES, 28, &[0, 0]), "nodes lump: node 0 is its own descendant"),
        (with(CLIP_NODES, 8, &[9]), "clipnodes lump: node 1: plane 9 does not exist"),
        (with(MODELS, 100, &[7]), "models lump: model 1: node 7 does not exist"),
    ] {
        let found = Map::parse("pool.bsp", &bytes).unwrap_err();
        assert_eq!(found.to_string(), format!("pool.bsp: {error}"));
    }
}

#[test]
fn a_map_past_a_limit_is_refused() {
    // These lumps all lie in the same zeros, after the map.
    let with_zeros = |lumps: &[usize], length: usize| {
        let small = Bsp::pool(MapFormat::Bsp29).bytes();
        let mut bytes = vec![0; small.len() + length];
        bytes[..small.len()].copy_from_slice(&small);
        for lump in lumps {
            bytes[4 + lump * 8..][..8].copy_from_slice(&ints(&[small.len() as i32, length as i32]));
        }
        bytes
    };
    let mut wordy = Bsp::quake();
    wordy.lumps[ENTITIES] = vec![b' '; (64 << 20) + 1];
    let mut long_face = Bsp::pool(MapFormat::Bsp2).with(FACES, 12, &ints(&[(1 << 19) + 1]));
    long_face.lumps[SURFEDGES] = vec![0; 4 << 20];
    let errors = [
        with_zeros(&[PLANES, NODES, VISIBILITY], 700 << 20),
        with_zeros(&[NODES], 24 * ((1 << 23) + 1)),
        with_zeros(&[CLIP_NODES], 8 * ((1 << 24) + 1)),
        with_zeros(&[LEAVES], 28 * ((1 << 22) + 1)),
        with_zeros(&[MODELS], 64 * 65_537),
        wordy.bytes(),
        with_zeros(&[VERTICES, EDGES, SURFEDGES], 700 << 20),
        with_zeros(&[FACES], 20 * ((1 << 23) + 1)),
        Bsp::quake().with(TEXTURES, 0, &ints(&[65_537])).bytes(),
        long_face.bytes(),
    ]
    .map(|bytes| {
        Map::parse("a", &bytes).and_then(|_| Faces::parse("a", &bytes)).unwrap_err().to_string()
    });
    insta::assert_snapshot!(errors.join("\n"), @"
    a: the lumps that a server reads: larger than the limit of 2048 MiB
    a: nodes lump: more than the limit of 8388608
    a: clipnodes lump: more than the limit of 16777216
    a: leaves lump: more than the limit of 4194304
    a: models lump: more than the limit of 65536
    a: entities lump: larger than the limit of 64 MiB
    a: the lumps that a server reads: larger than the limit of 2048 MiB
    a: faces lump: more than the limit of 8388608
    a: textures lump: more than the limit of 65536
    a: faces lump: face 0: more than 1048576 vertices and triangles
    ");

    let mut files = game(&[]);
    files.add_memory([("maps/start.ent", wordy.lumps[ENTITIES].clone())]);
    insta::assert_snapshot!(MapLoader::new(&files).load("start").unwrap_err(), @"maps/start.ent: larger than the limit of 64 MiB");
}

/// The pool, with a `BRUSHLIST` for one model: a slab up to 10, whose top is a plane of its own.
fn with_brush_list(model: i32) -> Vec<u8> {
    let slab = floats(&[-99.0, -99.0, -8.0, 99.0, 99.0, 50.0]);
    let counts = [-2_i16, 1].map(i16::to_le_bytes).concat();
    let list = [ints(&[1, model, 1, 1]), slab, counts, floats(&[0.0, 0.0, 1.0, 10.0])].concat();
    let mut map = Bsp::quake().bytes();
    map.resize(map.len().next_multiple_of(4), 0);
    let span = ints(&[map.len() as i32 + 40, list.len() as i32]);
    [map, b"BSPX".into(), ints(&[1]), padded(b"BRUSHLIST".into(), 24), span, list].concat()
}

#[test]
fn a_model_with_a_brush_list_collides_by_that_at_any_size() {
    let map = Map::parse("a", &with_brush_list(0)).unwrap();
    assert_eq!([0.0, 16.0, 48.0].map(|radius| landing(&map, 0, radius, 56.0)), [10.0; 3]);
    assert_eq!(landing(&map, 1, 16.0, 56.0), landing(&Bsp::quake().map(), 1, 16.0, 56.0));

    let error = |bytes: &[u8]| Map::parse("a", bytes).unwrap_err().to_string();
    assert_eq!(error(&with_brush_list(2)), "a: BRUSHLIST lump: model 2: model 2 does not exist");
    let cut = with_brush_list(0);
    assert_eq!(error(&cut[..cut.len() - 1]), "a: BRUSHLIST lump: runs past the end of the file");
}

#[test]
fn models_that_list_the_same_faces_over_and_over_are_refused() {
    let mut bsp = Bsp::quake().with(FACES, 8, &1000_u16.to_le_bytes());
    bsp.lumps[SURFEDGES] = vec![0; 4000];
    bsp.lumps[MODELS] = bsp.lumps[MODELS].repeat(17_000);
    insta::assert_snapshot!(Faces::parse("a", &bsp.bytes()).unwrap_err(), @"a: models lump: model 33588: more than 67108864 vertices and triangles in all");
}

fn game(others: &[&str]) -> Files {
    let mut files = Files::new();
    files.add_memory(["maps/E1M1.BSP", "maps/start.bsp"].map(|name| (name, Bsp::quake().bytes())));
    files.add_memory(others.iter().map(|name| (name, format!("{{ from {name} }}").into_bytes())));
    files
}

#[test]
fn a_map_is_found_with_or_without_its_folder_and_extension() {
    for name in ["e1m1", "e1m1.bsp", "maps/e1m1.bsp", "e1m1#night"] {
        assert_eq!(MapLoader::new(&game(&[])).load(name).unwrap().file(), "maps/e1m1.bsp");
    }
}

#[test]
fn every_format_gives_faces() {
    for format in FORMATS {
        let faces = Faces::parse("pool.bsp", &Bsp::pool(format).bytes()).unwrap();
        let face = faces.get(0, faces.nearest(0, Vec3::splat(900.0)).unwrap()).unwrap();
        assert_eq!([faces.texture(0).unwrap(), face.texture()], ["unnamed0", "rock"]);
        assert_eq!([0, 1, 2].map(|model| faces.of_model(model).len()), [1, 1, 0]);
        assert_eq!(face.triangles(), [[0, 1, 2], [0, 2, 3]]);
        let corner = face.vertices()[2];
        assert_eq!((corner.position, corner.texture), (vec3(32.0, 32.0, 0.0), vec2(0.75, -2.0)));
        assert_eq!((corner.normal, corner.tangents), (Vec3::Z, [Vec3::X, Vec3::Y]));
        let height = if format == MapFormat::Bsp30 { 0.0 } else { 10.0 };
        assert_eq!(face.clip_point(vec3(40.0, 8.0, 5.0)), Some(vec3(32.0, 8.0, height)));
    }
}

#[test]
fn a_quake_64_texture_of_any_scale_has_a_size() {
    let bsp = Bsp::pool(MapFormat::Quake64).with(TEXTURES, 36, &ints(&[-1]));
    let faces = Faces::parse("pool.bsp", &bsp.bytes()).unwrap();
    assert_eq!(faces.get(0, 0).unwrap().vertices()[2].texture, vec2(3.0, -8.0) / 2_147_483_648.0);
}

#[test]
fn damaged_faces_are_an_error_only_for_those_who_ask() {
    let bsp = Bsp::quake().with(SURFEDGES, 0, &ints(&[-9]));
    assert_eq!(bsp.map().models().len(), 2);
    let error = Faces::parse("pool.bsp", &bsp.bytes()).unwrap_err();
    assert_eq!(error.to_string(), "pool.bsp: faces lump: face 0: edge 9 does not exist");
}

#[test]
fn an_unknown_map_suggests_the_nearest_name() {
    let error = |files, name| MapLoader::new(&files).find(name).unwrap_err().to_string();
    assert_eq!(error(game(&[]), "strat"), "strat: no such map; did you mean start?");
    assert_eq!(error(game(&[]), "maps/E1M9.bsp"), "maps/E1M9.bsp: no such map; did you mean e1m1?");
    assert_eq!(error(Files::new(), "../start"), "../start: no such map");
}

#[test]
fn only_so_many_maps_are_compared_with_an_unknown_name() {
    let suggested = |others: usize| {
        let mut files = Files::new();
        let names = (0..others).map(|number| format!("{number}")).chain(["start".into()]);
        files.add_memory(names.map(|name| (format!("maps/{name}.bsp"), Vec::new())));
        MapLoader::new(&files).find("strat").unwrap_err().to_string().contains("start")
    };
    assert_eq!([16_383, 16_384].map(suggested), [true, false]);
}

#[test]
fn entity_files_override_in_order() {
    let overrides = ["maps/ctf/e1m1.ent", "maps/e1m1.ent", "maps/e1m1.edo"];
    for first in 0..overrides.len() {
        let files = game(&overrides[first..]);
        let loader = MapLoader::new(&files).entity_folder("ctf");
        let map = loader.load("e1m1").unwrap();
        assert_eq!(map.entity_file(), overrides[first]);
        assert_eq!(map.entities().next().unwrap().unwrap().get("from").unwrap(), overrides[first]);
        assert_eq!(loader.entity_files(false).load("e1m1").unwrap().entity_file(), "maps/e1m1.bsp");
    }
    let files = game(&["maps/e1m1.ent", "maps/e1m1#night.ent"]);
    let night = MapLoader::new(&files).load("e1m1#night").unwrap();
    assert_eq!(night.entity_file(), "maps/e1m1#night.ent");
}

/// An entry of a `.vis` patch.
fn vis_entry(map: &str, rows: &[u8], leaves: &[u8]) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&ints(&[bytes.len() as i32]), bytes].concat();
    [padded(map.into(), 32), sized(&[sized(rows), sized(leaves)].concat())].concat()
}

fn with_vis_patch(patch: Vec<u8>) -> Files {
    let mut files = game(&[]);
    files.add_memory([("maps/start.vis", patch)]);
    files
}

fn sees_out_of_the_water(map: &mut Map) -> bool {
    let mut bird = qs_visibility::TouchedLeaves::default();
    map.visibility().link(Vec3::Z * 100.0, Vec3::Z * 101.0, &mut bird);
    map.visibility_mut().sees(Vec3::Z * 10.0, &bird)
}

#[test]
fn the_entry_of_a_vis_patch_that_fits_replaces_visibility_and_leaves() {
    let slime = &Bsp::quake().with(LEAVES, 56, &ints(&[-4, 2])).lumps[LEAVES];
    let files = with_vis_patch(
        [
            vis_entry("e1m1.bsp", &[1, 2, 2], slime),
            vis_entry("start.bsp", &[1, 2, 2], &slime[28..]),
            vis_entry("START.bsp", &[3, 2, 3], slime),
        ]
        .concat(),
    );
    for (is_used, liquid) in [(true, Contents::SLIME), (false, Contents::WATER)] {
        let mut map = MapLoader::new(&files).vis_patches(is_used).load("start#night").unwrap();
        assert_eq!((sees_out_of_the_water(&mut map), map.passed_over()), (is_used, None));
        assert_eq!(map.world().contents(Vec3::Z * 10.0, &Placement::IDENTITY), liquid);
    }
}

#[test]
fn a_vis_patch_that_does_not_fit_is_passed_over_by_name() {
    let leaves = &Bsp::quake().lumps[LEAVES];
    let whole = vis_entry("start.bsp", &[3, 3], leaves);
    let reason = |patch| {
        let mut map = MapLoader::new(&with_vis_patch(patch)).load("start").unwrap();
        assert!(!sees_out_of_the_water(&mut map));
        map.passed_over().unwrap().to_owned()
    };
    let reasons = [
        vis_entry("e1m1.bsp", &[3, 3], leaves),
        vis_entry("start.bsp", &[3, 3], &leaves[28..]),
        vis_entry("start.bsp", &[3], leaves),
        [&whole[..36], &ints(&[-1]), &whole[40..]].concat(),
    ];
    insta::assert_snapshot!(reasons.map(reason).join("\n"), @"
    maps/start.vis: entries: none is for start.bsp
    maps/start.vis: entry 0: 56 bytes of leaves, where the map has 84
    maps/start.vis: visibility lump: the visibility data ends before the row of leaf 2 does
    maps/start.vis: entry 0: cut short
    ");
    for length in 1..whole.len() {
        assert_eq!(reason(whole[..length].into()), "maps/start.vis: entry 0: cut short");
    }

    let mut files = with_vis_patch(whole);
    files.add_memory([("maps/start.bsp", Bsp::quake().with(CLIP_NODES, 8, &[9]).bytes())]);
    assert_eq!(MapLoader::new(&files).load("start").unwrap_err().file(), "maps/start.bsp");
}

#[cfg(feature = "disk")]
#[test]
fn a_vis_patch_counts_only_in_its_maps_game_folder() {
    let base = tempfile::tempdir().unwrap();
    let patch = vis_entry("a.bsp", &[3, 3], &Bsp::quake().lumps[LEAVES]);
    let map = Bsp::quake().bytes();
    for (name, bytes) in [("id1/x.pk3dir/a.vis", &patch), ("id1/a.bsp", &map), ("mod/a.bsp", &map)]
    {
        let path = base.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let sees = |game| {
        let files = Files::open(base.path(), &[game]).unwrap();
        sees_out_of_the_water(&mut MapLoader::new(&files).load("a.bsp").unwrap())
    };
    assert_eq!(["id1", "mod"].map(sees), [true, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_spoilt_map_is_refused_by_name_or_can_be_traced(
        format in prop::sample::select(&FORMATS[..]),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
    ) {
        let mut bytes = Bsp::pool(format).bytes();
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok(faces) = Faces::parse("pool.bsp", &bytes) && let Some(number) = faces.nearest(0, Vec3::ONE) {
            prop_assert!(faces.get(0, number).unwrap().clip_point(Vec3::ONE).is_some());
        }
        match Map::parse("pool.bsp", &bytes) {
            Ok(map) => prop_assert!((-512.0..=512.0).contains(&landing(&map, 0, 16.0, 56.0))),
            Err(error) => prop_assert_eq!(error.file(), "pool.bsp"),
        }
    }
}
