package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The families run down two columns. Lengths are in pixels.
const (
	margin      = 12
	headHeight  = 72
	rowHeight   = 14
	nameWidth   = 160
	plotWidth   = 230
	columnWidth = nameWidth + plotWidth + 50 // with room for the longest bar's figure
)

// The background is left clear. These mid-tones stand out from both white and near-black,
// and blue and orange from each other for colour-blind readers too.
const ink, win, loss = "#767e88", "#2f81d8", "#d9620f"

// A canvas collects the image's elements. Its axis runs from 2^low to 2^high.
type canvas struct {
	strings.Builder
	low, high float64
}

func draw(title string, families []family) string {
	c, rows := canvas{low: -1, high: 1}, 0
	for _, f := range families {
		rows += f.rows()
		for _, r := range f.results {
			if r.timed() {
				c.low = min(c.low, math.Floor(math.Log2(r.Speedup)))
				c.high = max(c.high, math.Ceil(math.Log2(r.Speedup)))
			}
		}
	}
	split, left := 0, 0
	for split < len(families) && 2*left+families[split].rows() <= rows {
		left += families[split].rows()
		split++
	}

	c.text(margin, 22, `font-size="15" font-weight="bold"`, title)
	c.text(margin, 40, "", fmt.Sprintf("%.2f× overall: the geometric mean of the families, in which a case counts for at most %d×. Losses are orange.",
		overall(families), mostCounted))
	bottom := max(c.column(margin, families[:split]), c.column(margin+columnWidth, families[split:]))
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%.0[2]f" viewBox="0 0 %[1]d %.0[2]f" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="11" fill="%[3]s" role="img">`+"\n<title>%s</title>\n%s</svg>\n",
		2*(margin+columnWidth), bottom+margin, ink, html.EscapeString(title), c.String())
}

// rows counts the heading and the gap below too.
func (f family) rows() int { return len(f.results) + 2 }

// column returns where it ends.
func (c *canvas) column(left float64, families []family) float64 {
	y := float64(headHeight)
	for _, f := range families {
		c.grid(left, y, len(f.results))
		c.text(left+nameWidth-6, y, `text-anchor="end" font-size="12" font-weight="bold"`, fmt.Sprintf("%s %.2f×", f.name, score(f.results)))
		for i, r := range f.results {
			c.bar(left, y+float64(i+1)*rowHeight, r)
		}
		y += float64(f.rows()) * rowHeight
	}
	return y - 2*rowHeight
}

// grid rules a family's rows at each power of two, and labels the lines beside its heading.
func (c *canvas) grid(left, y float64, rows int) {
	for power := c.low; power <= c.high; power++ {
		x, opacity := c.position(left, power), 0.25
		if power == 0 {
			opacity = 1
		}
		fmt.Fprintf(c, `<rect x="%.1f" y="%.0f" width="1" height="%d" fill-opacity="%g"/>`+"\n", x-0.5, y+3, rows*rowHeight, opacity)
		c.text(x, y, `text-anchor="middle" font-size="9"`, fmt.Sprintf("%.3g", math.Exp2(power)))
	}
}

func (c *canvas) bar(left, y float64, r result) {
	c.text(left+nameWidth-6, y, `text-anchor="end"`, r.Name)
	one := c.position(left, 0)
	if !r.timed() {
		c.text(one+4, y, `fill="`+loss+`"`, "failed")
		return
	}
	end, colour := c.position(left, math.Log2(r.Speedup)), win
	if r.Speedup < 1 {
		colour = loss
	}
	fmt.Fprintf(c, `<rect x="%.1f" y="%.0f" width="%.1f" height="10" fill="%s"/>`+"\n", min(one, end), y-9, max(math.Abs(end-one), 1), colour)
	c.text(max(one, end)+4, y, `fill="`+colour+`"`, fmt.Sprintf("%.2f", r.Speedup))
}

func (c *canvas) position(left, power float64) float64 {
	return left + nameWidth + 8 + plotWidth*(power-c.low)/(c.high-c.low)
}

func (c *canvas) text(x, y float64, attributes, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.0f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(text))
}
