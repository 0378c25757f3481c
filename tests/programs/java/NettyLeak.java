import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.MessageToMessageDecoder;
import java.util.ArrayList;
import java.util.List;

/**
 * Truth: FrameDecoder.decode takes a buffer of 256 KiB for each of 2,000 frames, and fails to release that of every
 * tenth, which is malformed: 50 MiB. The argument is "pooled" or "unpooled". The program prints "netty holds BYTES",
 * by the allocator's own count, and "refused" if it gets an OutOfMemoryError.
 */
public final class NettyLeak {
    private static final List<ByteBuf> REJECTED = new ArrayList<>();

    static final class FrameDecoder extends MessageToMessageDecoder<Integer> {
        @Override
        protected void decode(ChannelHandlerContext context, Integer frame, List<Object> out) {
            ByteBuf body = context.alloc().directBuffer(256 << 10);
            body.writeZero(body.capacity());
            if (frame % 10 == 0) {
                REJECTED.add(body);
                return;
            }
            out.add(body);
        }
    }

    public static void main(String[] args) throws Exception {
        ByteBufAllocator allocator =
                args[0].equals("pooled") ? new PooledByteBufAllocator(true) : new UnpooledByteBufAllocator(true);
        EmbeddedChannel channel = new EmbeddedChannel(new FrameDecoder());
        channel.config().setAllocator(allocator);
        try {
            for (int frame = 0; frame < 2000; frame++) {
                channel.writeInbound(frame);
                channel.releaseInbound();
            }
        } catch (OutOfMemoryError refusal) {
            System.out.println("refused");
        }
        System.out.println("netty holds " + ((ByteBufAllocatorMetricProvider) allocator).metric().usedDirectMemory());
        Cases.ready();
    }
}
