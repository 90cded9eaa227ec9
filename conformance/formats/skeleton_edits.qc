// Blending, moving, copying and mapping a skeleton's bones, and tags that follow skeletons and parents.
// data: data
// qcc: -Tfte
// tolerance: 0.05
#include "hitboxes.qh"

typedef struct {
	int model, source, first, last;
	float retain, weight[4];
	int number[4];
	float seconds[4], blend[2], controller[5];
} blend_t;

float create_as(float model, float absolute) = #263;
void set_axes(float skeleton, float bone, vector offset, vector ahead, vector right, vector up) = #271;
void skel_premul_bones(float skeleton, float first, float last, vector offset) = #273;
void skel_delete(float skeleton) = #275;
float skel_ragupdate(entity e, string command, float animated) = #281;
float *skel_mmap(float skeleton) = #282;
void skel_set_bone_world(entity e, float bone, vector at, optional vector turn) = #283;
void skel_postmul_bone(float skeleton, float bone, vector offset) = #0;
float skel_build_ptr(float skeleton, int count, blend_t *blends, int size) = #0;
.float baseframe, basebone;
blend_t blends[2];

void show(string label, float skeleton, float bone) { place(label, skel_get_boneabs(skeleton, bone)); }

void edit(string path, float number, float bone)
{
	entity e = load(path), child = load(path), grandchild = load(path);
	float s = built(e);
	pose(e, number, 0.31);
	skel_build(s, e, e.modelindex, 0.25, 2, bone);
	show("blended", s, bone);
	skel_build(s, e, e.modelindex, 0, 2, 3);
	show("partly replaced", s, bone);
	skel_build(s, e, e.modelindex, 1, 0, 0, 0.5);
	place("added to", skel_get_bonerel(s, bone));
	show("made by skel_build", skel_build(0, e, e.modelindex, 0, 0, 0), bone);

	s = built(e);
	makevectors('10 20 30');
	skel_premul_bone(s, bone, '1 2 3');
	show("premultiplied", s, bone);
	makevectors('30 20 10');
	skel_postmul_bone(s, bone, '1 2 3');
	show("postmultiplied", s, bone);
	makevectors('0 40 0');
	skel_premul_bones(s, 2, bone, '0 0 1');
	show("several premultiplied", s, bone);
	set_axes(s, bone, '4 5 6', '0 1 0', '1 0 0', '0 0 1');
	show("set", s, bone);
	show("no such bone", s, 200);

	float *mapped = skel_mmap(s);
	int row = (bone - 1) * 12;
	say(sprintf("mapped %g %g %g", mapped[row + 1], mapped[row + 4], mapped[row + 7]));
	mapped[row + 3] = 9;
	place("written", skel_get_bonerel(s, bone));

	float absolute = create_as(e.modelindex, 1);
	num("absolute bones", skel_get_numbones(absolute));
	str("last", skel_get_bonename(absolute, skel_get_numbones(absolute)));
	skel_copybones(absolute, s, 0, 0);
	show("made absolute", absolute, bone);

	setorigin(e, '100 50 20');
	e.angles = '20 60 10';
	place("tag 9", gettaginfo(e, 9));
	e.basebone = 3;
	place("on a base", gettaginfo(e, bone));
	e.basebone = 0;
	e.skeletonindex = s;
	place("by skeleton", gettaginfo(e, bone));
	place("tag 9 by skeleton", gettaginfo(e, 9));
	skel_set_bone_world(e, bone, '7 8 9', '10 20 30');
	place("set in the world", gettaginfo(e, bone));
	num("ragdoll", skel_ragupdate(e, "", 0));

	setattachment(child, e, skel_get_bonename(s, 3));
	setattachment(grandchild, child, skel_get_bonename(s, 4));
	setorigin(child, '1 2 3');
	place("attached", gettaginfo(child, bone));
	place("twice attached", gettaginfo(grandchild, 2));
	setattachment(e, grandchild, "");
	place("in a ring", gettaginfo(e, 0));

	blends[0].weight[0] = 0.25;
	blends[0].weight[1] = 0.75;
	blends[0].number[0] = number;
	blends[0].seconds[0] = 0.5;
	blends[0].controller[0] = 20;
	blends[1].retain = 0.5;
	blends[1].weight[0] = 0.5;
	blends[1].first = 3;
	num("built", skel_build_ptr(s, 2, &blends[0], sizeof(blend_t)));
	show("from records", s, bone);
	skel_delete(s);
	num("deleted", skel_get_numbones(s));
	num("next", skel_create(e.modelindex));
}

void run()
{
	edit("models/man.mdl", 1, 7);
	edit("models/v_frag.vvm", 3, 25);

	entity e = spawn();
	e.angles = '20 60 10';
	place("no model", gettaginfo(e, 1));

	e = dummy();
	e.angles = '15 40 0';
	pose(e, 1, 0.3);
	shoot(e, '-50 0.2 6.3', '50 0.2 6.3', MOVE_HITMODEL);
	e.skeletonindex = built(e);
	makevectors('0 0 0');
	skel_premul_bone(e.skeletonindex, 1, '0 0 -3');
	shoot(e, '-50 0.2 5.3', '50 0.2 5.3', MOVE_HITMODEL);
	shoot(e, '1 1 3', '50 0.2 3', MOVE_HITMODEL);
}
