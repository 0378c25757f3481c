# Draws $ratios, whose columns are a program and its time under summary, detail and heaptrack.
set terminal svg size 820,340 font "sans,13" background "white"
set title "Run time over plain glibc (lower is better)"
set key below horizontal reverse Left
set border 3
set tics nomirror
set yrange [0:*]
set offsets 0.6, 0.6, 0.4, 0
set boxwidth 0.27
set style fill solid noborder
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2 linecolor "gray40"
titles = "'nmt summary' 'nmt detail' 'heaptrack -r'"
colours = "#9ecae1 #2171b5 #bdbdbd"
place(bar) = column(0) + (bar - 2) * 0.29
plot for [bar = 1:3] $ratios using (place(bar)):bar + 1 with boxes linecolor rgb word(colours, bar) title word(titles, bar), \
     for [bar = 1:3] $ratios using (place(bar)):bar + 1:bar + 1 with labels offset 0, 0.6 font ",11" notitle, \
     $ratios using 0:(0):xtic(1) with dots notitle
