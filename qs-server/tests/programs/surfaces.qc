// Asks about the floor under the first room, and about things that have no faces.
#include "common.qh"

vector(vector point) getlight = #92;
float(entity e, float s) getsurfacenumpoints = #434;
vector(entity e, float s, float n) getsurfacepoint = #435;
vector(entity e, float s) getsurfacenormal = #436;
string(entity e, float s) getsurfacetexture = #437;
float(entity e, vector p) getsurfacenearpoint = #438;
vector(entity e, float s, vector p) getsurfaceclippedpoint = #439;
vector(entity e, float s, float n, float a) getsurfacepointattribute = #486;
float(entity e, float s) getsurfacenumtriangles = #628;
vector(entity e, float s, float n) getsurfacetriangle = #629;

void(entity e, float s) describe =
{
	print(sprintf("%d \"%s\" faces %v", s, getsurfacetexture(e, s), getsurfacenormal(e, s)));
	print(sprintf(", %d points, %d triangles", getsurfacenumpoints(e, s), getsurfacenumtriangles(e, s)));
	print(sprintf(", point %v, triangle %v", getsurfacepoint(e, s, 2), getsurfacetriangle(e, s, 1)));
	print(sprintf(", colour %v", getsurfacepointattribute(e, s, 0, 6)));
	print(sprintf(", clips to %v\n", getsurfaceclippedpoint(e, s, '900 9 0')));
};

void() worldspawn =
{
	local entity bare = spawn();
	describe(world, getsurfacenearpoint(world, '384 128 1'));
	describe(world, 99);
	describe(bare, getsurfacenearpoint(bare, '0 0 0'));
	print(sprintf("%s, light %v\n", getsurfacetexture(world, -1), getlight('0 0 0')));
};
