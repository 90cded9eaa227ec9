//! The builtins on faces. Most of them crash FTE's dedicated server, so no case can record them.

use insta::assert_snapshot;

use crate::scene::{Scene, files};

#[test]
fn a_face_describes_itself_and_a_missing_one_gives_zeros() {
    let printed = Scene::boot(files("surfaces"), "map rooms", 0).step([]);
    assert_snapshot!(printed, @r#"
    1 "checker" faces 0 0 1, 4 points, 2 triangles, point 512 256 0, triangle 0 2 3, colour 1 1 1, clips to 512 9 0
    99 "" faces 0 0 0, 0 points, 0 triangles, point 0 0 0, triangle 0 0 0, colour 0 0 0, clips to 900 9 0
    -1 "" faces 0 0 0, 0 points, 0 triangles, point 0 0 0, triangle 0 0 0, colour 0 0 0, clips to 900 9 0
    checker, light 128 128 128
    "#);
}
