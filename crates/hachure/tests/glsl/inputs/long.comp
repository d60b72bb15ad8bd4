#version 460
#extension GL_EXT_long_vector : require
layout(constant_id = 0) const uint N = 6;
layout(binding = 0) buffer B { float first; vector<float, 5> five; float after;  };
shared vector<int, N> some;
void main() {
    vector<float, 5> ramp = {0, 1, 2, 3, 4};
    five = max(five * ramp, 0.5) + vector<float, 5>(vec3(first), 1, 2);
    after = dot(five, -five) + five[int(first)] + vec2(five).y + ramp.length();
    some++;
    some = mix(some, vector<int, N>(3), lessThan(some, ~some));
}
