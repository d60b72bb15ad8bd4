#version 450
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Data { int count; int values[]; };

int find(int wanted) {
    for (int i = 0; i < count; i++) {
        if (values[i] == wanted) return i;
        if (values[i] < 0) break;
    }
    return -1;
}

void main() {
    int sum = 0, a = 1, b = 2;
    for (int i = 0, j = count; i < j; i++, j--) {
        if (values[i] == 0) continue;
        switch (values[i] & 3) {
            case 0: sum += 1;
            case 1: sum *= 3; break;
            case 2: continue;
            default: sum -= values[j];
        }
        int t = a; a = b; b = t;
    }
    do { sum >>= 1; } while (sum > 100);
    while (a < count && values[a] != 7) a += b;
    values[gl_GlobalInvocationID.x] = find(sum) + a;
}
