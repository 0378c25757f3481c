import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import java.io.DataInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * A Netty server on the loopback address, and a client that sends it 500 requests a second. One in ten is malformed.
 * Truth: Renderer.channelRead0 loses a buffer of 128 KiB for each of those, about 6 MiB a second, unless the argument
 * is "fixed". It is ready at once, and ends after two minutes, or when the server no longer answers.
 */
public final class Gateway {
    private static final int PAGE = 128 << 10;
    private static boolean isFixed;

    static final class Renderer extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
            ByteBuf page = context.alloc().directBuffer(PAGE);
            page.writeZero(PAGE);
            if (request.readByte() != 0) {
                context.writeAndFlush(page);
                return;
            }
            if (isFixed) {
                page.release();
            }
        }
    }

    static int listen(InetAddress address) throws InterruptedException {
        ServerBootstrap server = new ServerBootstrap().group(new NioEventLoopGroup(1));
        server.channel(NioServerSocketChannel.class).childHandler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new FixedLengthFrameDecoder(1), new Renderer());
            }
        });
        return ((InetSocketAddress) server.bind(address, 0).sync().channel().localAddress()).getPort();
    }

    public static void main(String[] args) throws Exception {
        isFixed = args.length > 0 && args[0].equals("fixed");
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (Socket client = new Socket(loopback, listen(loopback))) {
            client.setTcpNoDelay(true);
            client.setSoTimeout(60_000);
            DataInputStream replies = new DataInputStream(client.getInputStream());
            byte[] page = new byte[PAGE];
            Cases.announce();
            for (int request = 0; request < 60_000; request++) {
                client.getOutputStream().write(request % 10);
                if (request % 10 != 0) {
                    replies.readFully(page);
                }
                Thread.sleep(2);
            }
        } finally {
            System.exit(0);
        }
    }
}
