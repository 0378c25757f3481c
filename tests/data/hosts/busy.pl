# Allocates from threads and a forked child.
use strict;
use warnings;
use threads;

sub digest {
    my %table = map { $_ => "x$_" x 3 } 1 .. shift;
    return unpack '%32C*', join ',', map { $table{$_} } sort keys %table;
}

print $_->join, "\n" for map { scalar threads->create(\&digest, $_) } 2000, 4000;
my $is_parent = open(my $child, '-|') // die "cannot fork: $!";
print $is_parent ? <$child> : digest(500), "\n";
