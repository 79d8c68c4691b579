"""The README's chart: accuracy against speed, as SVG."""

import math

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 340, 64, 50, 44, 56
LABELS = {"ctranslate2": "CTranslate2 int8", "optimum": "optimum int8"}


def draw(rows, t5_name):
    """One point for each contestant, from the sentences that were parsed one at a time.

    One that parsed only some of them has no F1 to compare. It gets a line, at its speed relative
    to the T5 model's.
    """
    most, points, lines = max(row["single_sentences"] for row in rows.values()), {}, {}
    for name, row in rows.items():
        if row["single_sentences"] == most:
            points[name] = 1000 / row["single"], row["single_f1"][2]
        elif "t5" in rows:
            lines[name] = 1000 / rows["t5"]["single"] / row["single_over_t5"]
    speeds, scores = zip(*points.values(), strict=True)
    speeds += tuple(lines.values())
    low, high = math.floor(math.log10(min(speeds))), math.ceil(math.log10(max(speeds)))
    bottom, top = math.floor(min(scores) * 20) - 1, math.ceil(max(scores) * 20) + 1

    def x(speed):
        return round(LEFT + (math.log10(speed) - low) / (high - low) * (WIDTH - LEFT - RIGHT), 1)

    def y(score):
        share = (score * 20 - bottom) / (top - bottom)
        return round(HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM), 1)

    def text(across, down, words, anchor="middle", colour="#444"):
        place = f'x="{across}" y="{round(down, 1)}" text-anchor="{anchor}"'
        return f'<text {place} fill="{colour}">{words}</text>'

    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for speed in (10**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(speed)} {TOP}V{HEIGHT - BOTTOM}" stroke="#e4e4e4"/>')
        parts.append(text(x(speed), HEIGHT - BOTTOM + 18, f"{speed:g}"))
    for score in (step / 20 for step in range(bottom, top + 1)):
        parts.append(f'<path d="M{LEFT} {y(score)}H{WIDTH - RIGHT}" stroke="#e4e4e4"/>')
        parts.append(text(LEFT - 8, y(score) + 4, f"{score:.2f}", "end"))
    parts.append(text(LEFT - 40, TOP - 18, "End-to-end element F1", "start"))
    parts.append(text(WIDTH / 2, HEIGHT - 12, "Sentences a second, one at a time (log scale)"))
    for name, speed in lines.items():
        dashed = 'stroke="#666" stroke-dasharray="4"'
        parts.append(f'<path d="M{x(speed)} {TOP}V{HEIGHT - BOTTOM}" {dashed}/>')
        parts.append(text(x(speed) + 6, TOP + 16, f"{name} (speed only)", "start", "#666"))
    for name, (speed, score) in points.items():
        ours = name in ("t5", "fast")
        colour = "#1f62c4" if ours else "#666"
        # The two peers lie close together, so their labels take opposite sides.
        shift, anchor = (10, "start") if ours or name == "optimum" else (-10, "end")
        label = t5_name if name == "t5" else LABELS.get(name, name)
        parts.append(f'<circle cx="{x(speed)}" cy="{y(score)}" r="6" fill="{colour}"/>')
        parts.append(text(round(x(speed) + shift, 1), y(score) + 4, label, anchor, colour))
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
