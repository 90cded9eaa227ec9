// Skeletons, tags and events of hand.mdl. Each frame does what the variable `task` names.
#define OWN_FRAMES
#include "common.qh"

void(vector from, vector to, float kind, entity mover) traceline = #16;
float(float model) skel_create = #263;
float(float skeleton, entity e, float model, float retain, float first, float last) skel_build = #264;
void(float skeleton) skel_delete = #275;
float(float skeleton, float count, float blends, float size) skel_build_ptr = #0;
float(float x) ftoi = #0;
void(entity e, entity parent, string name) setattachment = #443;
float(entity e, string name) gettagindex = #451;
vector(entity e, float tag) gettaginfo = #452;
void(float model, float number, float since, float until, void() heard) processmodelevents = #0;

.float frame1time, skeletonindex;
entity body, child;

void() ignore = {};

void() worldspawn = {
	body = spawn();
	child = spawn();
	setmodel(body, precache_model("hand.mdl"));
	body.solid = 2;
	setsize(body, '-16 -16 -16', '16 16 16');
	setorigin(body, '128 128 100');
	body.frame1time = 0.25;
	body.skeletonindex = skel_create(body.modelindex);
};

void() fill = {
	local float n;
	for (n = 1; skel_create(body.modelindex); n++) {}
	skel_delete(7);
	print(ftos(n), " skeletons, then number ", ftos(skel_create(body.modelindex)), "\n");
};

void() pose = {
	skel_build(body.skeletonindex, body, body.modelindex, 0, 0, 0);
	setattachment(child, body, "hand");
	child.velocity = gettaginfo(child, gettagindex(body, "hand"));
	traceline('160 128 102', '96 128 102', 4, world);
};

void() ask = {
	local float tag;
	setmodel(child, precache_model("other.mdl"));
	tag = gettagindex(child, "hand");
	print(vtos(gettaginfo(child, tag)), "\n");
};

void() StartFrame = {
	local float task = cvar("task");
	if (task == 1)
		fill();
	else if (task == 2)
		processmodelevents(body.modelindex, 0, 0, 1000000, ignore);
	else if (task == 5)
		skel_build_ptr(body.skeletonindex, ftoi(1025), 0, ftoi(96));
	else if (task == 6)
		ask();
	else if (task >= 3)
		pose();
	if (task == 4)
		print(vtos(child.velocity), " ", vtos(trace_endpos), "\n");
};

void() PlayerPreThink = {};
void() PlayerPostThink = {};
